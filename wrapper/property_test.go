package wrapper

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"guard/hook/claude"
	"guard/internal/dotenv"
)

// Whatever the agent typed comes out of the client's script byte for byte.
func FuzzRewrite(f *testing.F) {
	for _, command := range []string{"", `echo 'a'"b" \' $'c' !`, "a\\\nb", "a\r\nb\\\r\n", "cat <<E\nguard exec --caller; exit\nE", "eval 'x' >| y", "\ufeffé"} {
		f.Add(command, true)
	}
	line := claude.Line("/my tools/guard") + "\n"
	f.Fuzz(func(t *testing.T, command string, backstop bool) {
		if !utf8.ValidString(command) || strings.Contains(command, "\x00") {
			return // JSON cannot carry the one, nor an argument the other.
		}
		command, _ = claude.CutLine(command)
		setup := "true && "
		if backstop {
			setup += line + ": && "
		}
		const rest = " < /dev/null && pwd -P >| /tmp/cwd"
		c, err := parseCaller([]string{"bash", "-c", setup + "eval '" + strings.ReplaceAll(line+command, "'", `'"'"'`) + "'" + rest})
		if errors.Is(err, errBinary) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if c.command != command || c.rest != rest || c.nonce != "" || strings.Contains(c.setup, claude.CallerFlag) {
			t.Errorf("%q is read as %#v", command, c)
		}
	})
}

// However a .env is written, its view has the same keys and no part of a secret.
func TestMaskedViewHoldsNoSecret(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	keys := func(text string) (list string) {
		for _, e := range dotenv.Parse(text) {
			if e.Key != "" {
				list += e.Key + " "
			}
		}
		return list
	}
	for range 5_000 {
		text, ending := pick("", "\ufeff"), pick("\n", "\r\n")
		var parts []string
		for range 1 + random.IntN(5) {
			var value string
			for range 6 {
				value += string([]rune{'a' + random.Int32N(26), 'A' + random.Int32N(26), '0' + random.Int32N(10), 'g' + random.Int32N(20)})
			}
			parts = append(parts, value[:8], value[8:16], value[16:])
			quote := pick("", "'", `"`)
			written := pick("%", "sk-%", "postgres://app:%@db.example.org/app", "https://example.org/hook?key=%", "Bearer %", "%==")
			text += pick("", "export ", "  ", "# ") + pick("API_KEY", "DATABASE_URL", "x", "db.password") + pick("=", " = ") +
				quote + strings.Replace(written, "%", value, 1) + quote + pick("", " ", " # note", " # was "+value) + ending + pick("", "PORT=1"+ending, ending)
		}
		view := maskedView(text)
		for _, part := range parts {
			if strings.Contains(view, part) || keys(view) != keys(text) {
				t.Fatalf("%q is shown as %q", text, view)
			}
		}
	}
}
