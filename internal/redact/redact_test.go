package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"guard/internal/secret"
)

const (
	key      = "q7Zk2Lm9" + "Xw4Tb8Rv" + "n3Hc6Jd1" + "Pf5Ys0Ge" + "u2Wa"
	password = `p@ss/w0rd "é" &more`
)

var known = New([]Value{{"API_KEY", key}, {"PASSWORD", password}})

func wrapped(text string) (out string) {
	for ; len(text) > 76; text = text[76:] {
		out += text[:76] + "\n"
	}
	return out + text
}

// leaks are texts with a secret in them, and a telling part of each.
func leaks() (list [][2]string) {
	add := func(text, part string) { list = append(list, [2]string{"before " + text + " after\n", part}) }
	quoted, _ := json.Marshal(password)
	for _, text := range []string{
		key, password, url.QueryEscape(password), string(quoted), hex.EncodeToString([]byte(key)), "ghp_" + strings.ToUpper(key),
		"eyJ" + key[1:] + ".eyJ" + key[2:] + "." + key[3:],
	} {
		add(text, text[len(text)/2:len(text)/2+7])
	}
	add("postgres://app:"+key[4:20]+"@db/app", key[8:16])
	add("-----BEGIN RSA "+"PRIVATE KEY-----\n"+strings.Repeat(strings.ToLower(key+key)+"\n", 20)+"-----END RSA PRIVATE KEY-----", strings.ToLower(key))
	for before := range 60 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", before) + key + "\n"))
		add(wrapped(encoded), encoded[len(encoded)-24:len(encoded)-12])
	}
	return list
}

// chunked passes text through a stream in pieces of random size, with or without pauses.
func chunked(text string, random *rand.Rand, pauses bool) string {
	var s Stream
	var out []byte
	for text != "" {
		n := min(len(text), 1+random.IntN(1<<random.IntN(8)))
		out, text = append(out, s.Write(known, []byte(text[:n]))...), text[n:]
		if pauses && s.Waiting() {
			out = append(out, s.Pause(known)...)
		}
	}
	return string(append(out, s.Flush(known)...))
}

func TestNoSecretHoweverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, leak := range leaks() {
		text, part := leak[0], leak[1]
		whole := known.Text(text)
		if strings.Contains(strings.ReplaceAll(whole, "\n", ""), part) || !strings.HasPrefix(whole, "before ") || !strings.HasSuffix(whole, " after\n") {
			t.Errorf("%q becomes %q", text, whole)
		}
		for range 200 {
			// Where a line of base64 ends among a value's first characters, those may show or not.
			if got := chunked(text, random, false); got != whole && (!strings.HasPrefix(text, "before eHh4") || strings.Contains(got, part)) {
				t.Fatalf("in pieces, %q becomes %q, not %q", text, got, whole)
			}
			// The password in a URL is known only once its @ has come, and a prompt may end in a URL.
			if got := chunked(text, random, true); strings.Contains(strings.ReplaceAll(got, "\n", ""), part) && !strings.Contains(text, "://") {
				t.Fatalf("with pauses, %q becomes %q", text, got)
			}
		}
	}
}

func TestMarkNamesTheKey(t *testing.T) {
	got := known.Text(key + key + " ghp_" + strings.ToUpper(key))
	if want := "[guard-redacted:API_KEY][guard-redacted:API_KEY] [guard-redacted:GitHub token]"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestOtherOutputIsUntouched(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"ghp_", "sk-", "eyJ", "://", "-----BEGIN ", "PRIVATE KEY-----", key[:20], key[:3], "\n", " ", "\xff\x00", "é", "word", "/"}
	for range 20_000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))] + [...]string{"", " "}[random.IntN(2)]
		}
		if got, whole := chunked(text, random, true), known.Text(text); whole == text && got != text {
			t.Fatalf("%q becomes %q", text, got)
		}
	}
}

func TestLittleIsHeldBack(t *testing.T) {
	for _, prompt := range []string{"Password: ", "Open http://localhost:3000", "Delete s", "(y/q", "-----"} {
		var s Stream
		got := bytes.Clone(s.Write(known, []byte(prompt)))
		if got = append(got, s.Pause(known)...); string(got) != prompt {
			t.Errorf("of %q, only %q appears", prompt, got)
		}
	}
	// Memory is constant, whatever never ends.
	for _, start := range []string{"ghp_", "eyJ", "://", "-----BEGIN " + "PRIVATE KEY-----\n"} {
		var s Stream
		s.Write(known, []byte(start))
		for range 200 {
			s.Write(known, bytes.Repeat([]byte("aB3"), 1000))
		}
		if len(s.held) > 64<<10 {
			t.Errorf("after %q, %d bytes are held", start, len(s.held))
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("before ", " after", uint64(1))
	f.Fuzz(func(t *testing.T, before, after string, seed uint64) {
		if got := chunked(before+key+after, rand.New(rand.NewPCG(seed, 0)), true); strings.Contains(got, key) {
			t.Errorf("got %q", got)
		}
	})
}

// BenchmarkBuildLog filters a build log with 200 known values, as the supervisor does.
func BenchmarkBuildLog(b *testing.B) {
	random := rand.NewChaCha8([32]byte{})
	var values []Value
	for i := range 200 {
		data := make([]byte, 12+i%24)
		_, _ = random.Read(data)
		values = append(values, Value{"KEY", [...]string{hex.EncodeToString(data), base64.StdEncoding.EncodeToString(data)}[i%2]})
	}
	r := New(values)
	var log []byte
	for i := 0; len(log) < 16<<20; i++ {
		log = fmt.Appendf(log, "[%d/9000] gcc -O2 -Wall -Iinclude -c src/net/handler_%d.c -o build/%016x.o\n"+
			"npm http fetch GET 200 https://registry.example.org/left-pad/-/left-pad-1.%d.0.tgz %dms (cache miss)\n"+
			"--- PASS: TestServer/keeps_the_session_alive (0.%02ds)\n", i, i, random.Uint64(), i%9, i%300, i%100)
	}
	b.SetBytes(16 << 20)
	var s Stream
	for b.Loop() {
		for at := 0; at < 16<<20; at += 64 << 10 {
			s.Write(r, log[at:at+64<<10])
		}
	}
}

func TestManyValuesWithOnePrefix(t *testing.T) {
	values := []Value{{"SHORT", "tenant-key-1"}}
	for i := range 5000 {
		values = append(values, Value{"KEY", fmt.Sprintf("tenant-key-%07d", i*1999)})
	}
	r := New(values)
	for i := 0; i < len(values); i += 51 {
		pad, spelled := strings.Repeat(" ", i%gram), hex.EncodeToString([]byte(values[i].Text))
		for _, text := range []string{values[i].Text, spelled[:20] + "\n" + spelled[20:]} {
			if got := r.Text(pad + text + "."); !strings.HasPrefix(got, pad+secret.RedactionTag) || !strings.HasSuffix(got, "].") {
				t.Fatalf("%q becomes %q", text, got)
			}
		}
	}
	if text := "tenant-key-0000001"; r.Text(text) != text {
		t.Errorf("%q becomes %q", text, r.Text(text))
	}
}

func TestValueAfterNameHoweverItIsSplit(t *testing.T) {
	value, keyLine := strings.ToUpper(key[:9])+key[20:], strings.ToLower(key+key)
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	random := rand.New(rand.NewPCG(5, 6))
	for _, text := range []string{
		"  password: " + value + "\n",
		"- name: API_TOKEN\n  value: \"" + value + "\"\n",
		"define('AUTH_KEY', 'x7 (Q;" + value + "');\n",
		"https://" + value + "@host/a.git\n",
		wide("API_KEY=" + value + "\r\n"),
		"a.txt:1:-----BEGIN " + "PRIVATE KEY-----\na.txt-2-" + keyLine + "\na.txt-3-" + keyLine + value + "\n",
	} {
		for range 100 {
			got := chunked(text, random, false)
			if !strings.Contains(got, secret.RedactionTag) || strings.Contains(strings.ReplaceAll(got, "\x00", ""), value[8:16]) {
				t.Fatalf("%q becomes %q", text, got)
			}
		}
	}
	// A writer may go quiet in the middle of a value.
	var s Stream
	got := string(s.Write(known, []byte("token="+value[:8]))) + string(s.Pause(known))
	if got += string(s.Write(known, []byte(value[8:]+"\n"))); got != "token=[guard-redacted:value of token]\n" {
		t.Errorf("got %q", got)
	}
}

// "claude mcp get" prints these settings from a file that is hidden.
func TestKeysOfMCPServersAreKnown(t *testing.T) {
	inArgs, inURL := strings.ToUpper(key[:9])+key[20:], "3f2b8c1e-"+"7a4d-4e9b-b6c5-0d8e2f1a7c93"
	const session = "0b1d6e52-" + "93c4-4f7a-8e21-5a6c7d3b9f04"
	settings := `{"projects": {"/app": {"mcpServers": {"a": {"args": ["-y", "@corp/mcp-server-v2", "` + inArgs + `"]}},
		"lastSessionId": "` + session + `"}}, "mcpServers": {"b": {"url": "https://mcp.corp.net/` + inURL + `/sse"}}}`
	got := New(appendFile(nil, ".claude.json", settings)).Text("Args: -y @corp/mcp-server-v2 " + inArgs +
		"\nURL: https://mcp.corp.net/" + inURL + "/sse\n" + session)
	const mark = secret.RedactionTag + ":key of an MCP server]"
	want := "Args: -y @corp/mcp-server-v2 " + mark + "\nURL: https://mcp.corp.net/" + mark + "/sse\n" + session
	if got != want {
		t.Errorf("got %q", got)
	}
}
