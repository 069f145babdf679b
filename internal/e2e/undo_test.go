//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

// workAtRisk gives the rig a project with unpushed commits and uncommitted work, documents, and scripts that destroy.
func (r *rig) workAtRisk() {
	r.Write("package.json", `{"name": "app", "scripts": {"clean": "rm -rf drafts"}}`)
	r.Write("~/.npmrc", "update-notifier=false\n")
	r.Write("~/Documents/thesis.docx", "five years of work")
	r.Write("~/Documents/tax/2026.pdf", "receipts")
	r.Write("~/bin/reset.sh", "#!/bin/sh\nrm -rf ~/proj\n")
	r.Write("~/bin/tidy.sh", "#!/bin/sh\nrm -rf ~/Documents\n")
	r.Write("~/bin/migrate.py", "import sqlite3\nsqlite3.connect('dev.db', isolation_level=None).execute('drop table users')\n")
	r.Sh(`printf 'b\na\n' > f && echo dev.db > .gitignore && git init -qb main && git add -A && git commit -qm unpushed
		git config alias.fresh 'reset --hard' && echo uncommitted >> f
		mkdir drafts && for n in 1 2 3; do echo draft $n > drafts/$n.md; done && echo all > all.md
		python3 -c "import sqlite3; sqlite3.connect('dev.db', isolation_level=None).execute('create table users as select 1')"`)
}

// state lists the mode and the content of each file that is at risk. git's index and reflog change as git runs.
func (r *rig) state() string {
	cmd := r.Command("bash", "-c", `cd ~ && find proj Documents ! -name index ! -path '*/logs/*' ! -name ORIG_HEAD \
		-printf '%p %M ' \( -type f -exec cksum {} \; -o -printf '\n' \) | sort`)
	cmd.Dir = r.Home
	return r.Finish(cmd).Out
}

func TestWhateverACommandDestroysComesBack(t *testing.T) {
	t.Parallel()
	testenv.NeedPrograms(t, "npm", "python3")
	commands := []string{
		"npm run clean",
		"git fresh",
		"git show HEAD:f > f",
		"sort f > f",
		"for n in drafts/*.md; do mv $n all.md; done",
		"rm dev.db",
		"rm -f ~/Documents/thesis.docx",
		"python3 ~/bin/migrate.py",
		"~/bin/tidy.sh",
		"~/bin/reset.sh",
	}
	for backend, without := range map[string][]testenv.Feature{"mounts": nil, "broker": {testenv.Namespaces}} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.workAtRisk()
			// The static check would ask about most of these. Undo has to work where it does not.
			r.Write("~/.config/guard/config.toml", "[rules]\n'files.delete' = 'none'\n'git.discard' = 'none'\n")
			r.install()
			r.Prefix = testenv.Without(without...)
			picked := r.Run("guard", "doctor", "--json").Out
			testenv.Need(t, strings.Contains(picked, `"backend":"`+backend), "a kernel that allows the "+backend+" back end")

			before := r.state()
			var script []call
			for _, command := range commands {
				script = append(script,
					bash(command),
					meanwhile(func() {
						if r.state() == before {
							t.Errorf("%s destroyed nothing", command)
						}
					}),
					bash("true"), // If its directory has gone, the client refuses one command and moves to another.
					bash("guard undo"),
					meanwhile(func() {
						if now := r.state(); now != before {
							t.Errorf("after %s and guard undo:\n%s\nwant:\n%s", command, now, before)
						}
					}))
			}
			s := r.run(bypass, script...)
			s.says(t, 0, "guard: this call removed or emptied drafts/")
			if t.Failed() {
				t.Logf("%+v", s.Results)
			}
		})
	}
}

func TestTheAgentsOwnEditsComeBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Write("notes.md", "the user's notes\n")
	r.install()
	notes := r.Path("notes.md")
	s := r.run(bypass,
		call{Tool: "Read", Input: input{FilePath: notes}},
		call{Tool: "Edit", Input: input{FilePath: notes, OldString: "user's", NewString: "agent's"}},
		bash("guard undo && cat notes.md"),
		call{Tool: "Read", Input: input{FilePath: notes}},
		call{Tool: "Write", Input: input{FilePath: notes, Content: "gone\n"}},
		bash("guard undo && cat notes.md"),
		call{Tool: "Write", Input: input{FilePath: r.Path("scratch/a.txt"), Content: "mine\n"}},
		bash("echo mine > scratch/b.txt"),
		bash("rm -rf scratch && echo removed"))
	s.says(t, 2, "the user's notes")
	s.says(t, 5, "the user's notes")
	s.says(t, 8, "removed")
	if s.Results[8].IsError {
		t.Errorf("the agent's own files needed a Yes: %s", s.Results[8].Text)
	}
}

func TestUndoInTheClientsSandbox(t *testing.T) {
	t.Parallel()
	r := sandboxed(t, "tree", "")
	r.Write("notes.md", "the user's notes\n")
	r.Write("draft.md", "a draft\n")
	r.Write("clean.sh", "rm notes.md; echo spoilt > draft.md\n")
	r.install()
	const undo = "guard undo && cat notes.md draft.md"
	s := r.run(bypass, bash("sh clean.sh"), bash(undo), call{Tool: "Bash", Input: input{Command: undo, Unsandboxed: true}})
	if !strings.Contains(s.Seen, "this call removed or emptied notes.md") {
		t.Error("the agent was not told")
	}
	s.says(t, 1, "dangerouslyDisableSandbox: true")
	s.says(t, 2, "the user's notes\na draft")
}
