package dotenv

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

const value = "q7Zk2Lm9" + "Xw4Tb8Rv" + "n3Hc6Jd1"

func mask(text string) string { return Mask(text, func(Entry) string { return "_" }) }

// In each row % is a secret.
func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"PORT=3000\nAPI_KEY=%\n":                       "PORT=3000\nAPI_KEY=_\n",
		"export  API_KEY = % # live\r\nPORT=1\r\n":     "export  API_KEY = _ # live\r\nPORT=1\r\n",
		"\ufeffPORT=1\rKEY=%":                          "\ufeffPORT=1\rKEY=_",
		"A='%'\nB=\"%\\\"%\"\nC=`%`\nPORT=\"1\"":       "A=_\nB=_\nC=_\nPORT=\"1\"",
		"A=\"one\nPORT=1\n%\"\nPORT=2":                 "A=_\nPORT=2",
		"VITE_A=\"never closed\nKEY=%\n":               "VITE_A=_",
		"A=one\\\n%\nPORT=1":                           "A=_\nPORT=1",
		"A=-----BEGIN X-----\nPORT=1\n-----END X-----": "A=_",
		"A=#%\nB= # none\n":                            "A=_\nB= # none\n",
		"%\n%==\nkey: %\nPORT=1 %\nPORT=1;KEY=abc":     "_\n_\n_\nPORT=_\nPORT=_",
		"# OLD_KEY=abc\n# was %\n# PORT=1\n# a note": "# OLD_KEY=<guard-masked>\n# <guard-masked>\n" +
			"# PORT=1\n# a note",
		"PIN=482913\nHOOK=https://example.com/T0/abcdEFGHijkl1234\n" +
			"# the old password is sunshine77": "PIN=_\nHOOK=_\n# <guard-masked>",
		"PORT=1 # password: abc":             "PORT=1 # <guard-masked>",
		"use flake\ndotenv\neval \"$(x %)\"": "use flake\ndotenv\n_",
	} {
		text = strings.ReplaceAll(text, "%", value)
		if got := mask(text); got != want || !HasSecret(text) {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, text := range []string{
		"", "\ufeff# settings\r\nPORT = 3000\r\nexport DEBUG='true'\r\nAPI_KEY=\r\n", "use nix\n",
	} {
		if mask(text) != text || HasSecret(text) {
			t.Errorf("%q is not left alone", text)
		}
	}
}

func check(t *testing.T, before, after string) {
	text := before + "\nAPI_KEY=" + value + "\n" + after
	if join(Parse(text)) != text {
		t.Errorf("%q does not survive parsing", text)
	}
	if !strings.Contains(before+after, value[:8]) && strings.Contains(mask(text), value[:8]) {
		t.Errorf("%q shows its secret: %q", text, mask(text))
	}
}

// Whatever stands around it, a secret is masked.
func TestSurroundings(t *testing.T) {
	pieces := []string{
		"\n", "\r\n", "\r", "\"", "'", "`", "\\", "#", " ", "=",
		"VITE_A=", "PORT=", "export ", "1", "-----BEGIN", "-----END", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (s string) {
		for range random.IntN(6) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 50_000 {
		check(t, some(), some())
	}
}

func FuzzMask(f *testing.F) {
	f.Add("A='", "'")
	f.Fuzz(check)
}

// A shell is the strictest loader.
func TestSetIsReadBack(t *testing.T) {
	for _, want := range []string{"", "plain", "two words", "a#b $HOME `id` \\n", "it's", "one\ntwo", "=é~"} {
		text, err := Set("# note\nA=old # why\nB=2", "A", want)
		if err == nil {
			text, err = Set(text, "C", want)
		}
		out, _ := exec.Command("sh", "-c", text+`printf '%s|' "$A" "$B" "$C"`).Output()
		entries := Parse(text)
		isSame := string(out) == want+"|2|"+want+"|" && entries[1].Value == want
		if err != nil || !isSame || entries[1].Trail != " # why\n" {
			t.Errorf("%q: %q is read as %q, %v", want, text, out, err)
		}
	}
	if _, err := Set("A=\"open\nB=2\n", "A", "x"); err == nil {
		t.Error("an open quote took the rest of the file with it")
	}
}
