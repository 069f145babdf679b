package secret

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

// Made-up keys are assembled here, so that no scanner finds one in the source.
const mixed = "q7Zk2Lm9" + "Xw4Tb8Rv" + "n3Hc6Jd1" + "Pf5Ys0Ge" + "u2Wa8Ki4" + "Oz6Nx3Bq"

func TestVariable(t *testing.T) {
	for name, value := range map[string]string{
		"GITHUB_TOKEN": "x1", "AWS_SECRET_ACCESS_KEY": "/" + mixed, "PGPASSWORD": "hunter2", "MYSQL_PWD": "abc", "apiKey": "abc", "OPENAI_API_KEY_2": "abc",
		"SECRET_KEY_BASE": "abc", "npm_config__authToken": "abc", "BW_SESSION": mixed, "ANYTHING": "ghp_" + mixed[:36],
		"DATABASE_URL": "postgres://app:" + mixed + "@db/app", "CLAUDE_CODE_MESSAGING_TOKEN": "0123",
	} {
		if !Variable(name, value) {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name, value := range map[string]string{
		"TOKENIZERS_PARALLELISM": "false", "SSH_AUTH_SOCK": "/tmp/ssh-" + mixed + "/agent.1", "PWD": "/a", "OLDPWD": "/a", "GIT_ASKPASS": "ask",
		"GIT_CONFIG_KEY_0": "a.b", "MAX_THINKING_TOKENS": "1000", "TOKEN_TTL": "3600", "PASSWORD_STORE_DIR": "x", "DESKTOP_SESSION": "ubuntu",
		"GOOGLE_APPLICATION_CREDENTIALS": "/home/a/key.json", "XAUTHORITY": "x", "GIT_AUTHOR_NAME": "A", "KEYTIMEOUT": "20", "USE_TOKEN": "true", "COREPACK_ENABLE_AUTO_PIN": "0",
		"DATABASE_URL": "postgres://postgres:postgres@localhost/app", "HTTPS_PROXY": "http://me:" + mixed + "@proxy", "VITE_MAPS_KEY": "abc",
	} {
		if Variable(name, value) {
			t.Errorf("%s is taken for a secret", name)
		}
	}
}

func TestHarmless(t *testing.T) {
	for line, want := range map[string]bool{
		"PORT=3000":                       true,
		"API_KEY=":                        true,
		"API_KEY=your-key-here":           true,
		"API_KEY=${OTHER}":                true,
		"API_KEY=${OTHER:-" + mixed + "}": false,
		"API_KEY=test":                    false,
		"AUTH_SECRET=test-secret":         true,
		"AUTH_SECRET=test-walrus":         false,
		"AUTH_SECRET=secret-key":          false,
		"DB_PASSWORD=1234":                false,
		"NODE_ENV=development":            true,
		"AWS_REGION=us-east-1":            true,
		"DB=mysql://app:!ChangeMe!@localhost/a?charset=utf8mb4": true,
		"DB_PASSWORD=__CHANGE_ME__":                             true,
		"DB_PASSWORD=ChangeMe2day!":                             false,
		"GOSUMDB=sum.golang.org":                                true,
		"ADMIN_PASSWORD=example.com":                            false,
		"LOGIN=correct.horse.battery":                           false,
		"STRIPE=who-knows":                                      false,
		"CLIENT_ID=" + mixed:                                    false,
		"API_URL=https://api.example.com/v1":                    true,
		"API_URL=https://example.com/?token=abcd":               false,
		"HOOK_URL=https://example.com/" + mixed:                 false,
		"DB=postgres://app:app@localhost:5432/x":                true,
		"DB=postgres://app:app@db.example.com/x":                false,
		"DB=redis://:" + mixed + "@localhost":                   false,
		"DB_CONNECTION=Server=db;Password=abc":                  false,
		"VITE_MAPS_KEY=" + mixed:                                true,
		"VITE_GITHUB=ghp_" + mixed[:36]:                         false,
		"KEY_FILE=./certs/dev.pem":                              true,
	} {
		if name, value, _ := strings.Cut(line, "="); Harmless(name, value) != want {
			t.Errorf("%s: harmless is %t", line, !want)
		}
	}
}

func TestMask(t *testing.T) {
	pem := "-----BEGIN " + "PRIVATE KEY-----\n"
	for text, want := range map[string]string{
		"a ghp_" + mixed[:36] + " b":                          "a _ b",
		`"x\nghp_` + mixed[:36] + `"`:                         `"x\n_"`,
		"grep -q '^API_KEY=' .env && echo 'it is set'":        "",
		"PASSWORD=' two words'":                               "PASSWORD='_'",
		"\x1b[31mghp_" + mixed[:36]:                           "\x1b[31m_",
		"https://me:" + mixed + "@host/":                      "https://me:_@host/",
		"Authorization: Bearer " + mixed:                      "Authorization: Bearer _",
		`{"password": "two words", "user": "me"}`:             `{"password": "_", "user": "me"}`,
		pem + mixed + "\n" + mixed + "\n-----END":             pem + "_\n-----END",
		"if line == \"" + strings.TrimSpace(pem) + "\" {":     "",
		"sk-learn, task-" + mixed + ", AKIAIOSFODNN7EXAMPLE":  "",
		"ghp_" + strings.Repeat("x", 36) + " http://a:80/x@y": "",
	} {
		if want == "" {
			want = text
		} else {
			want = strings.ReplaceAll(want, "_", Hidden)
		}
		if got := Mask(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

// Encoded data holds every short prefix sooner or later.
func TestNoTokenInEncodedData(t *testing.T) {
	data := make([]byte, 24<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		text := alphabet.EncodeToString(data)
		for span := range Tokens(text) {
			t.Errorf("%s in %q", span.Name, text[span.Start-30:span.Start+40])
		}
	}
}

func TestStandIn(t *testing.T) {
	parses := map[string]func(string) bool{
		"postgres://app:" + mixed + "@db/app": func(s string) bool {
			u, err := url.Parse(s)
			return err == nil && u.Scheme == "postgres" && strings.HasSuffix(u.Host, ".invalid")
		},
		hex.EncodeToString([]byte(mixed[:32])): func(s string) bool { b, err := hex.DecodeString(s); return err == nil && len(b) == 32 },
		base64.StdEncoding.EncodeToString([]byte(mixed[:32])): func(s string) bool {
			b, err := base64.StdEncoding.DecodeString(s)
			return err == nil && len(b) == 32
		},
		"sk_live_" + mixed: func(s string) bool { return strings.HasPrefix(s, "sk_live_") && len(s) == len("sk_live_"+mixed) },
		"abc":              func(s string) bool { return s != "" },
	}
	for value, ok := range parses {
		if got := StandIn(value); !ok(got) || !HasStandIn(got) || HasToken(got) || strings.Contains(got, mixed[:6]) {
			t.Errorf("%q becomes %q", value, got)
		}
	}
}

// The quick test for file names must not rule out a word that the slow one accepts.
func TestFileWords(t *testing.T) {
	for word := range strings.FieldsSeq("secret secrets token keys apikey privkey keyfile cred credentials passwords") {
		if !FileWord(word) || !MayHaveFileWord("my_"+word) {
			t.Errorf("%s does not mark a file", word)
		}
	}
	for word := range strings.FieldsSeq("monkey tokenizer session auth pin") {
		if FileWord(word) {
			t.Errorf("%s marks a file", word)
		}
	}
}
