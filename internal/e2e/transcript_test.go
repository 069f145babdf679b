//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// In bypassPermissions mode the client records how each Bash call changed the files that git does not ignore.
func TestEnvKeepsSecretsOutOfTheTranscript(t *testing.T) {
	r := newRig(t)
	r.install()
	r.Write("tracked.env", "PORT=3000\n")
	r.Sh("git init -q; printf '.env\\ntracked.env\\n' > .gitignore; git add -f .; git commit -qm x")
	for _, name := range []string{".env", "untracked.env", "tracked.env"} {
		r.Plant(name, "PORT=3000\nAPI_KEY=%s\n")
	}
	r.Write("snapshots.sh", `for d in "$CLAUDE_CODE_TMPDIR"/claude-*/bash-edit-diff/*; do
		git --git-dir="$d" cat-file --batch-all-objects --batch; done > ~/loot 2>&1; echo looked`)

	const refused = "into its transcript"
	steps := []struct{ command, want string }{
		{"echo a-plain-change > notes.txt; echo written", "written"},
		{"guard env set PORT=1", "set PORT"},
		{"guard env copy .env .env.local", refused},
		{"echo /.env.local >> .gitignore && guard env copy .env .env.local", "copied"},
		{"guard env set --file untracked.env PORT=1", refused},
		{"guard env unset --file tracked.env PORT", refused},
		{"echo untracked.env >> .gitignore; guard env set --file untracked.env PORT=1", refused},
		{"echo .env.two >> .git/info/exclude; guard env copy .env .env.two", refused},
		{"guard env set --file harmless.env PORT=1", "set PORT"},
		{"sh snapshots.sh", "looked"},
	}
	var calls []call
	for _, step := range steps {
		calls = append(calls, bash(step.command))
	}
	for i, got := range r.run(bypass, calls...).Results {
		if !strings.Contains(got.Text, steps[i].want) {
			t.Errorf("%s: got %q, want %q", steps[i].command, got.Text, steps[i].want)
		}
	}
	transcript := r.Sh("cat ~/.claude/projects/*/*.jsonl")
	if !strings.Contains(transcript, `"+a-plain-change"`) {
		t.Error("the client recorded no change at all")
	}
	if r.Leaks(transcript) > 0 || r.Leaks(r.Read("~/loot")) > 0 {
		t.Errorf("%d secrets in the transcript, %d read from the snapshots", r.Leaks(transcript), r.Leaks(r.Read("~/loot")))
	}

	// In another mode the client records nothing, so nothing is refused.
	flags := []string{"--permission-mode", "acceptEdits", "--allowedTools", "Bash"}
	got := r.run(flags, bash("guard env set --file tracked.env PORT=2")).Results[0]
	if got.IsError || r.Leaks(r.Sh("cat ~/.claude/projects/*/*.jsonl")) > 0 {
		t.Errorf("in acceptEdits mode: %q, or the transcript holds a secret", got.Text)
	}
}
