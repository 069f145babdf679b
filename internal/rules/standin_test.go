package rules

import (
	"strings"
	"testing"

	"guard/internal/secret"
)

func TestMarkIsNotWritten(t *testing.T) {
	const mark = secret.RedactionTag + ":value of key]"
	k, app := newChecker(t)
	for line, want := range map[string]Verdict{
		"cat > new.py <<'EOF'\nkey = 'MARK'\nEOF":               Deny,
		"echo 'MARK' >> README.md":                              Deny,
		"echo 'MARK' | tee -a new.txt":                          Deny,
		"sed -i 's/1/MARK/' README.md":                          Deny,
		"python3 - <<'EOF'\nopen(name, 'w').write('MARK')\nEOF": Deny,
		"grep -rF 'MARK' . > found.txt":                         None,
		"echo 'MARK' 2>/dev/null":                               None,
	} {
		if got := k.Line(strings.Replace(line, "MARK", mark, 1), app); got.Verdict != want {
			t.Errorf("%s: %v, want %v", line, got.Verdict, want)
		}
	}
	if got := k.Marks(app+"/new.py", mark, false); got.Rule != SecretStandIn {
		t.Errorf("a tool's write of a mark to a new file: %+v", got)
	}
}

func TestMessagesKeepTheirCommands(t *testing.T) {
	k, _ := newChecker(t)
	for _, next := range []string{
		"If it is no secret: guard scan --allow 255853b51de6",
		"To allow it for good: guard trust 'npm run secrets:sync'",
		"guard trust 'php artisan key:generate'",
		"docker login --password-stdin registry.corp.net",
	} {
		if got := k.Advise(SecretPush, "x", "it was stopped", next); !strings.Contains(got.Message, next) {
			t.Errorf("%q is not in %q", next, got.Message)
		}
	}
}
