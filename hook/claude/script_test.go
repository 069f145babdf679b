package claude

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"guard/internal/rewrite"
)

// Whatever the agent typed comes out of the client's script byte for byte.
func FuzzRewrite(f *testing.F) {
	for _, command := range []string{"", `echo 'a'"b" \' $'c' !`, "a\\\nb", "a\r\nb\\\r\n", "cat <<E\nguard exec --caller; exit\nE", "eval 'x' >| y", "\ufeffé"} {
		f.Add(command, true)
	}
	line := Line("/my tools/guard") + "\n"
	f.Fuzz(func(t *testing.T, command string, backstop bool) {
		if !utf8.ValidString(command) || strings.Contains(command, "\x00") {
			return // JSON cannot carry the one, nor an argument the other.
		}
		command, _ = CutLine(command)
		setup := "true && "
		if backstop {
			setup += line + ": && "
		}
		const rest = " < /dev/null && pwd -P >| /tmp/cwd"
		c, err := parseScript(setup + "eval '" + strings.ReplaceAll(line+command, "'", `'"'"'`) + "'" + rest)
		if errors.Is(err, rewrite.ErrBinary) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if c.Command != command || c.Rest != rest || c.Nonce != "" || strings.Contains(c.Setup, CallerFlag) {
			t.Errorf("%q is read as %#v", command, c)
		}
	})
}
