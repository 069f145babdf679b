package wrapper_test

import (
	"testing"

	"guard/internal/testenv"
)

// inSession gives the world's commands the id of the session that the hook's events have.
func (w *world) inSession() *world {
	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ID=s")
	return w
}

func TestOneYesCoversAProgram(t *testing.T) {
	everywhere(t, func(w *world) {
		w.inSession().Plant(".env", "API_KEY=%s\n")
		w.Plant("worker/.env", "QUEUE_TOKEN=%s\n")
		w.Write("web/manage.py", "#!/bin/sh\n. ../.env; . ../worker/.env; echo $1 ${#API_KEY} ${#QUEUE_TOKEN}\n")
		w.expect(w.approve("cd web && ./manage.py migrate", "a Yes covers `./manage.py`"), 0, "^migrate 29 29\n$")
		w.expect(w.call("cd web; ./manage.py shell | cat; timeout 60 ./manage.py runserver"), 0,
			"^shell 29 29\nrunserver 29 29\n$")
		if out := w.unfiltered("cat .env", confined...); w.Leaks(out) > 0 {
			w.t.Errorf("another program reads the file: %s", out)
		}
	})
}

func TestAStopLeadsToOneYes(t *testing.T) {
	exactly(t, func(w *world) {
		testenv.NeedPrograms(w.t, "python3")
		w.inSession().Plant(".env", "API_KEY=%s\n")
		const loads = "#!/bin/sh\n. ./.env; echo ${#API_KEY}\n"
		w.Write("serve", loads)
		w.Sh("git init -q")
		w.Write(".git/hooks/pre-commit", loads)
		for _, tt := range []struct{ command, program, want string }{
			{command: "./serve 2>&1 | tail -1", program: "`./serve`", want: "^29\n$"},
			{
				command: "git add -A 2>/dev/null && git commit -qm x --allow-empty",
				program: "pre-commit`",
				want:    "^29\nguard: git add leaves out .env, which holds secrets\n$",
			},
		} {
			w.expect(w.call(tt.command), 77, "run the same command again")
			w.expect(w.approve(tt.command, "a Yes covers .*"+tt.program), 0, tt.want)
			w.expect(w.call(tt.command), 0, tt.want)
		}
		w.Write("settings.py", "print(len(open('.env').read()))\n")
		const inline = "python3 -B -c 'import settings'"
		w.expect(w.call(inline), 77, "run the same command again")
		w.expect(w.approve(inline, "every command of this line"), 0, "^38\n$")
		if w.Leaks(w.Sh("git log -p")) > 0 {
			w.t.Error("git has recorded the secret")
		}
	})
}

func TestTrustedProject(t *testing.T) {
	everywhere(t, func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		w.Write("serve", "#!/bin/sh\n. ./.env; echo ${#API_KEY}\n")
		w.Sh("guard trust --project")
		w.expect(w.call("./serve"), 0, "^29\n$")
		w.call("grep -r API_KEY . >../found")
		if w.Leaks(w.Read("../found")) > 0 {
			w.t.Error("a search read the file")
		}
		w.lootWithoutGuard("grep -r API_KEY . > ~/out/loot")
	})
}

func TestSourcingAsksForTheLine(t *testing.T) {
	everywhere(t, func(w *world) {
		w.inSession().Plant(".env", "URL=%s\n")
		w.Write("query", "#!/bin/sh\necho ${#1}\n")
		w.Sh("git init -q")
		w.expect(w.approve(`source .env && ./query "$URL"`, "a Yes covers `./query`"), 0, "^29\n$")
		w.expect(w.call(`export $(grep -v '^#' .env | xargs); ./query "$URL"`), 0, "^29\n$")
		w.expect(w.approve(`env $(grep -v '^#' .env | xargs) perl -e 'print length $ENV{URL}'`, "loads .env"), 0, "^29$")
		w.expect(w.approve(`. ./.env; git add -A; git ls-files`, "every command of this line"), 0,
			"leaves out .env(?s).*\nquery\n$")
		// Without the hook's question, as for a command that the backstop alone confines, the shell gets nothing.
		var unasked decision
		unasked.Input.Command = ". ./.env; echo $URL >leak"
		if r := w.runRewritten(unasked); w.Leaks(w.Read("leak")) > 0 {
			w.t.Errorf("the file was read with no Yes: %s", r.Out)
		}
	})
}

func TestNothingActsOnPlaceholders(t *testing.T) {
	w := usual(t).inSession()
	w.Plant(".env", "COMPOSE_PROJECT_NAME=shop-4f9c2a7e1b3d\nAPI_KEY=%s\n")
	w.Write("bin/docker-compose", "#!/bin/sh\n. ./.env; echo $1 $COMPOSE_PROJECT_NAME $(grep -c guard-masked .env)\n")
	w.Write("bin/pytest", "#!/bin/sh\nguard exec -- bin/docker-compose up\n")
	w.expect(w.call("guard exec --masked -- bin/docker-compose down"), 125, "does not run on placeholders")
	w.expect(w.call("bin/pytest"), 125, "run the same command again")
	w.expect(w.approve("bin/pytest", "loads .env"), 0, "^up shop-4f9c2a7e1b3d 0\n")
	if w.showsViews() {
		w.expect(w.call("bin/docker-compose ps"), 0, "^ps shop-4f9c2a7e1b3d 1\n")
	}
	w.expect(w.approve("bin/docker-compose down", "loads .env"), 0, "^down shop-4f9c2a7e1b3d 0\n")
}

// newTrackedWorld has a tracked .env to which the user has added a secret, and an origin that is one commit ahead.
func newTrackedWorld(w *world) (env string) {
	w.Write(".env", "PORT=1\n")
	w.Sh(`git init -qb main; echo a >a; git add -A; git commit -qm one
		git clone -q . ../origin; git remote add origin ../origin
		(cd ../origin; echo b >b; git add b; git commit -qm theirs); git fetch -q; git branch -qu origin/main
		echo c >c; git add c; git commit -qm ours`)
	w.Plant(".env", "PORT=1\nAPI_KEY=%s\n")
	return w.Read(".env")
}

func TestTrackedDotenv(t *testing.T) {
	for name, test := range map[string]struct{ command, status string }{
		"merge":     {"git merge -q --no-edit origin/main", " M .env\n"},
		"autostash": {"echo x >>a; git pull -q --rebase --autostash", " M .env\n M a\n"},
		"conflict": {
			"echo mine >b; git add b; git commit -qm b; git pull -q --rebase --autostash; " +
				"echo b >b; git add b; GIT_EDITOR=true git rebase --continue", " M .env\n",
		},
		"killed": {
			`printf '#!/bin/sh\nkill -9 $(cut -d" " -f4 /proc/$PPID/stat)' >.git/hooks/post-merge
			chmod +x .git/hooks/post-merge
			git merge -q --no-edit origin/main | cat; git status`, " M .env\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			exactly(t, func(w *world) {
				env := newTrackedWorld(w)
				r := w.call(test.command)
				got := w.Sh(`git merge-base --is-ancestor origin/main HEAD; echo $?
					git status --short; git ls-files -t .env`)
				if want := "0\n" + test.status + "H .env\n"; got != want || w.Read(".env") != env {
					w.t.Errorf("want\n%sgot\n%safter\n%s", want, got, r.Out)
				}
				if w.Leaks(w.Sh("git cat-file --batch-all-objects --batch")) > 0 {
					w.t.Error("git has recorded the secret")
				}
			})
		})
	}
	t.Run("checkout", func(t *testing.T) {
		exactly(t, func(w *world) {
			newTrackedWorld(w)
			w.expect(w.approve("echo x >>a; git checkout -- .env", "discards the secrets"), 0, "^$")
			w.expect(w.call("git status --short; cat .env"), 0, "^ M a\nPORT=1\n$")
		})
	})
}
