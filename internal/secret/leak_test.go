package secret

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func leaks(text string) []Span { return Detect(text, Generated) }

func TestLeaks(t *testing.T) {
	pem := func(body string) string {
		return "-----BEGIN EC " + "PRIVATE KEY-----" + body + "-----END EC PRIVATE KEY-----"
	}
	const hex, uuid = "9f86d081" + "884c7d65" + "9a2feaa0" + "c55ad015", "3f2b8c1e-" + "7a4d-4e9b-b6c5-0d8e2f1a7c93"
	const jwt = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ"
	for _, row := range [][2]string{ // K is a generated word
		{`api_key = "K"`, "value of api_key"},
		{`api_key = "your-api-key-goes-here"`, ""},
		{`api_key = "` + uuid + `"`, ""},
		{`api_key = "` + hex + `"`, "value of api_key"},
		{`api_key_hash = "` + hex + `"`, ""},
		{"\ufeffAPI_KEY=K\r\n", "value of API_KEY"},
		{`apiKey := "K"`, "value of apiKey"},
		{`apiKey := config.Providers2.APIKey`, ""},
		{`'secret' => 'K',`, "value of secret"},
		{`config["token"] = "K"`, "value of token"},
		{"password:   K\n", "value of password"},
		{"password: XmlStringMaxLen256;", ""},
		{`"{\"client_secret\":\"K\"}"`, "value of client_secret"},
		{"a=b&api_key=K==&c=d", "value of api_key"},
		{`<Password>K</Password>`, "value of Password"},
		{`curl -H "Authorization: Bearer K"`, "value of Authorization"},
		{`Authorization: Basic YWxhZGRpbjpvcGVuc2VzYW1l`, ""},
		{`"result_key": "PublicIpv4Pools"`, ""},
		{`"nextPageToken": "K"`, ""},
		{`publicKey = "K"`, ""},
		{`VITE_MAPS_KEY=K`, ""},
		{`"integrity": "sha512-K==", "js-tokens": "sha512-K=="`, ""},
		{`example.org/token v1.0.0 h1:K=`, ""},
		{"sk- sk-ant- ghp_ AKIA", ""},
		{"ghp_K", "GitHub token"},
		{"ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz", ""},
		{"ghp_" + "PersonalAccessTokenForTheDocumentation", ""},
		{"AKIA" + "IOSFODNN7EXAMPLE", ""},
		{"aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", ""},
		{"sk_test_" + "4eC39HqLyjWD" + "arjtT1zdp7dc", ""},
		{"/bot7301946582:AA" + mixed[:33] + "/getMe", "Telegram bot token"},
		{"label:AA" + mixed[:33], ""},
		{"mongodb+srv://app:K@cluster0.corp.net/db", "URL password"},
		{"mysql://app:" + "Summer2024@db.corp.net/db", "URL password"},
		{"postgres://app:" + "Summer2024@localhost/db", ""},
		{"postgres://app:${DB_PASSWORD}@db.corp.net postgres://user:password@db.corp.net", ""},
		{jwt + "K.K", "JSON web token"},
		{jwt + "zdWIiOiIxMjM0NTY3ODkwIn0.K", ""},
		{pem("\r\nK\r\n" + mixed + "\r\n"), "private key"},
		{pem(`\n` + mixed + mixed + `\n`), "private key"},
		{pem("\n...\n"), ""},
	} {
		var names []string
		for _, s := range leaks(strings.NewReplacer("KEY", "KEY", "Key", "Key", "AKIA", "AKIA", "/K7", "/K7", "K", mixed[6:]).Replace(row[0])) {
			names = append(names, s.Name)
		}
		if got := strings.Join(names, ", "); got != row[1] {
			t.Errorf("%q: found %q, want %q", row[0], got, row[1])
		}
	}
}

// Of random keys of each format, none but a freak is taken for words or a placeholder.
func TestEveryFormatIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := map[string]bool{}
	for _, f := range formats {
		names[f.name] = true
		var alphabet []byte
		for c := range byte(128) {
			if f.body.has(c) && alnum.has(c) {
				alphabet = append(alphabet, c)
			}
		}
		for range 200 {
			token := []byte(strings.Repeat("9f3a61c07be2d845", 2)[:f.lead] + f.prefix)
			for range f.min {
				token = append(token, alphabet[random.IntN(len(alphabet))])
			}
			before := map[bool]string{false: "use ", true: "use 1234567"}[f.prefix[0] == ':']
			want := []Span{{End: len(before) + len(token)}}
			if got := leaks(before + string(token) + ", please"); len(got) != 1 || got[0].End != want[0].End || got[0].Name != f.name {
				t.Errorf("in %s: found %v, want %v", token, got, want)
			}
		}
		if got := slices.Collect(Tokens("1234567 " + f.prefix + " " + f.prefix + strings.Repeat("x", f.min))); got != nil {
			t.Errorf("%s alone, or with a placeholder, is a token", f.prefix)
		}
	}
	if len(names) < 80 || len(formats)+len(shapes) > 254 {
		t.Errorf("there are %d kinds in %d rows", len(names), len(formats))
	}
}

func TestChecksum(t *testing.T) {
	// A body that would otherwise pass for a placeholder.
	body, sum := "example"+mixed[:23], ""
	for n, i := crc32.ChecksumIEEE([]byte(body)), 0; i < 6; n, i = n/62, i+1 {
		sum = fmt.Sprintf("%c%s", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[n%62], sum)
	}
	if len(leaks("npm_"+body+sum)) != 1 || len(leaks("npm_"+body+"Zq3Vb7")) != 0 {
		t.Error("the checksum does not decide")
	}
}
