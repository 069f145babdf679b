package rules

import (
	"os"
	"strings"
	"testing"

	"guard/internal/secret"
)

func TestMarkIsNotWritten(t *testing.T) {
	const mark = secret.RedactionTag + ":value of key]"
	k, app := newChecker(t)
	if err := os.WriteFile(app+"/quoted.md", []byte(mark), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]Verdict{
		"cat > new.py <<'EOF'\nkey = 'MARK'\nEOF":                    Deny,
		"echo 'MARK' >> README.md":                                   Deny,
		"echo 'MARK' | tee -a new.txt":                               Deny,
		"sed -i 's/1/MARK/' README.md":                               Deny,
		"python3 - <<'EOF'\nopen(name, 'w').write('MARK')\nEOF":      Deny,
		`awk '{ print "MARK" > "new.txt" }' README.md`:               Deny,
		`perl -e 'open F, ">a"; print F q{MARK}'`:                    Deny,
		"./fix.sh 'MARK'":                                            Deny,
		"sh fix.sh 'MARK'":                                           Deny,
		"KEY='MARK' make config":                                     Deny,
		"env KEY='MARK' ./fix.sh":                                    Deny,
		"export KEY='MARK'; ./fix.sh":                                Deny,
		`KEY='MARK'; echo "$KEY" > new.txt`:                          Deny,
		"echo 'MARK' | tr -d x | dd of=new.txt":                      Deny,
		"{ echo a; echo 'MARK'; } > new.txt":                         Deny,
		"for i in 1; do printf '%s' 'MARK'; done >> new.txt":         Deny,
		`yq --inplace '.key = "MARK"' README.md`:                     Deny,
		"sed -Ei 's/1/MARK/' README.md":                              Deny,
		"perl -0pi -e 's/1/MARK/' README.md":                         Deny,
		"find . -name '*.py' -exec sed -i 's/1/MARK/' {} +":          Deny,
		"git config http.extraheader 'MARK'":                         Deny,
		"gh secret set KEY --body 'MARK'":                            Deny,
		`bash -c "echo 'MARK' > new.txt"`:                            Deny,
		`bash -c "grep -rF 'MARK' ."`:                                None,
		"git ls-files | xargs grep -F 'MARK'":                        None,
		"git commit -m 'Take MARK out of the notes'":                 None,
		"gh issue comment 1 --body 'It prints MARK'":                 None,
		"echo 'MARK' >> quoted.md":                                   None,
		`sed -i 's/\[guard-redacted:value of key\]/$KEY/' quoted.md`: None,
		`sed -i 's/\[guard-redacted:[^]]*\]//' README.md`:            None,
		"grep -rF 'MARK' . > found.txt":                              None,
		"echo 'MARK' 2>/dev/null":                                    None,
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
