package cmdline

import (
	"slices"
	"strings"
	"testing"
)

// The static check parses whatever an agent types after "guard". What it accepts has to be usable.
func FuzzParse(f *testing.F) {
	for _, line := range []string{
		"", "--with .env --masked -- npm test", "--own-git", "--caller -- nonce", "set --file a.env A=1", "copy a b",
		"--accept", "--remove script", "--agent all --project", "--list --json", "--to dir 1",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		if e, err := ParseExec(args); err == nil {
			if !slices.Equal(e.Argv, args[len(args)-len(e.Argv):]) || len(e.Argv) == 0 && !e.Caller {
				t.Errorf("exec %q runs %q", args, e.Argv)
			}
		}
		if e, err := ParseEnv(args); err == nil && !e.Help {
			if !slices.Contains([]string{"show", "set", "unset", "copy"}, e.Verb) {
				t.Errorf("env %q has the verb %q", args, e.Verb)
			}
		}
		if trust, err := ParseTrust(args); err == nil && !trust.Help && trust.Project && trust.Subject != "" {
			t.Errorf("trust %q is for the project and for a command", args)
		}
		_, _ = ParseUndo(args)
		_, _ = ParseInstall("install", args)
	})
}
