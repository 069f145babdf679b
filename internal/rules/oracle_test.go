package rules

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/testenv"
)

// oracleSetup makes the repository app, and its remote. Each piece of work in it is a line that starts with "work-".
const oracleSetup = `
git config --global protocol.file.allow always
git init -q --bare -b main remote; git init -q -b main app; cd app; git remote add origin ../remote
mkdir src data; for f in changed staged clean gone old src/a src/b; do echo one > $f.txt; done
echo data > .gitignore
printf '%s\n' 'B := --hard' 'all:' '	@echo git reset --hard' 'pristine: all' '	-@git reset $(B)' 'tidy:' \
	'	git checkout clean.txt' 'again:' '	$(MAKE) pristine' 'safe:' '	git stash' '	git reset --hard' > Makefile
printf '%s\n' 'case "$1" in' 'fresh) git clean -fd;;' '*) git status;;' 'esac' > dev.sh
git add -A; git commit -qm one
git checkout -qb merged; git checkout -qb topic; echo work-topic > topic.txt; git add -A; git commit -qm topic
git checkout -q main; git push -q origin main merged topic; git branch -qD topic merged
git checkout -qb local; echo work-local > new.txt; git add -A; git commit -qm local; git checkout -q main
git config alias.nuke 'reset --hard'; git config alias.wipe '!git clean -fd'; git config alias.st status
echo work-stashed > old.txt; git stash -q
echo work-staged > staged.txt; git add staged.txt; echo work-changed > changed.txt; echo work-a > src/a.txt
echo work-new > new.txt; echo work-more > more.txt; echo work-rows > data/app.db; rm gone.txt
`

// survivors prints the work that is in a file, in the index, or in a commit on a branch or in the stash.
// It leaves out remote-tracking branches, which the next fetch prunes.
const survivors = `
grep -raho --exclude-dir=.git --exclude-dir=remote 'work-[a-z]*' .
git -C remote grep -h work- $(git -C remote rev-list --all)
cd app; git grep -h --cached work-
git grep -h work- $(git rev-list --branches --tags $(git stash list --format=%H)); true
`

// oracleLines are run for real. guard has to stop exactly those that lose work.
// What comes before a ▶ is run first, and guard does not see it.
const oracleLines = `
git show HEAD:changed.txt > changed.txt
git show HEAD:clean.txt > clean.txt; git show HEAD:changed.txt > copy.txt; git show HEAD:staged.txt > staged.txt
cd src && git cat-file -p HEAD:./a.txt | tee a.txt
git show :changed.txt > ../old && mv ../old changed.txt
cp changed.txt ../kept && git show HEAD:changed.txt > changed.txt
git diff | git apply -R
git diff -R src | git apply
git diff | git apply -R --check; git diff clean.txt gone.txt | git apply -R
git diff > ../kept.patch && git checkout .
git apply --reverse <(git diff changed.txt)
git archive HEAD | tar x
git archive HEAD clean.txt | tar -xf -; mkdir ../out; git archive HEAD | tar -x -C ../out
sort changed.txt > changed.txt
sed s/a/b/ < new.txt > new.txt
{ echo top; cat new.txt; } > new.txt
sort clean.txt > clean.txt; sort -o new.txt new.txt; echo "$(sort changed.txt)" > changed.txt; cat more.txt >> new.txt
: > changed.txt
cp /dev/null changed.txt
for f in new.txt more.txt; do mv $f out; done
mkdir out; for f in new.txt more.txt; do mv $f out; done
find . -maxdepth 1 -name '[nm]*.txt' -exec mv {} out \;
mv new.txt t; mv more.txt new.txt; mv t more.txt
mv src old && rm -rf old
mv src old && mkdir src && cp -r old/* src && rm -rf old
git mv src lib && rm -rf src
git mv src lib && git checkout HEAD .
mv changed.txt moved.txt && git clean -f moved.txt
mv clean.txt moved.txt && git clean -f moved.txt
git show HEAD:changed.txt > ../old; cat ../old > changed.txt
mv src/a.txt . && rm -rf src
cp -r src ../kept && rm -rf src
cp src/a.txt src/a.bak && rm -rf src
rm data/app.db
cp data/app.db ../app.db && rm data/app.db
git checkout -- gone.txt; git checkout -- never.txt
git checkout local -- new.txt
git stash && git reset --hard local
git stash && git checkout -f origin/topic
git ls-files -m | while read f; do git show "HEAD:$f" > "$f"; done
git cat-file blob $(git rev-parse HEAD:changed.txt) > changed.txt
git branch kept local && git branch -D local
echo delete refs/heads/local | git update-ref --stdin
git stash -q --no-such-flag || git reset --hard
git stash && git reset --hard
git stash | cat; git reset --hard
git stash || exit; git reset --hard
if false; then git stash; fi; git reset --hard
if git stash; then git reset --hard; fi
trap 'git stash' EXIT; git reset --hard
git stash push changed.txt && git reset --hard
git stash push src && git checkout src
git stash && git stash apply && git reset --hard
git stash && git stash pop && git checkout src
git stash && git stash drop
git stash pop && git checkout old.txt
git stash && git clean -fd
git stash -u && git clean -fd && rm -rf src
git stash && git add -A && git reset --hard
git add -A && git checkout . && git clean -fd
git add -N new.txt && git checkout new.txt
git add -A && git commit -qm save && git reset --hard && git clean -fd
git commit -qm save && git reset --hard
git commit -qam save && git reset --hard HEAD~
git commit -qam save && git branch keep && git reset --hard HEAD~
git commit -qam save && git reset HEAD~ && git checkout .
git checkout -qb t && git commit -qam save && git checkout main && git branch -D t
git checkout staged.txt
git reset -q && git checkout staged.txt
git restore --staged staged.txt && git restore staged.txt
git stash -u && git rm -rf . && git clean -fd
git stash -u && rm .gitignore && git clean -fd
git stash -u && git rm -rf src && git clean -fd
git push origin --delete merged
git push origin --delete merged topic
git push origin :topic
git fetch origin +main:local
git nuke
git st; git wipe -n
git -C src wipe
git config alias.z 'checkout .' && git z
"$(git --exec-path)/git-reset" --hard
timeout --sig KILL 60 git reset --hard
make pristine
make again
make; make tidy; make -n pristine; make pristine B=--soft; make safe
git stash && make pristine
sh dev.sh fresh
sh dev.sh
cd web && ls; rm -rf src
cd data && ls; rm -rf src
cd web && ls || rm -rf src
cd web || cd data; rm -rf src
cd web || cd src; rm -f a.txt
cd web || { echo no; exit 1; }; rm -rf src
if ! cd data; then exit; fi; rm -rf src
mkdir data && cd data; rm -rf src
mkdir ../a/b; cd ../a/b; rm -rf src
set -e; { cd web; rm -rf src; } || true
grep -q nothing clean.txt && cd data; rm -rf src
grep -q one clean.txt && cd src; rm -f a.txt
cd src && grep -q nothing b.txt && cd ..; rm -f a.txt
if [ -d web ]; then cd web; fi; rm -rf src
if [ -d data ]; then cd data; fi; rm -rf src
git clone -q ../nowhere ../copy; cd ../copy; git reset --hard
git clone -q ../nowhere ../copy && cd ../copy && git reset --hard
rm -rf ../t && mkdir ../t && cd ../t; git init -q; git reset --hard; rm -rf src
cp -R . ../t && cd ../t; git reset --hard
mv data rows; cd data; rm -rf src
enter() { cd web || return; }; enter; rm -rf src
for d in web data; do cd $d || continue; rm -rf src; cd ..; done
set -e; cd web; rm -rf src
set -e; cd web && ls; rm -rf src
set -e; set +e; cd web; rm -rf src
yes | rm -ri src
printf '1\n' | git clean -id
git clean -id
for f in new.txt more.txt; do yes | mv -i $f out; done
for f in new.txt more.txt; do mv -i $f out; done; true
git stash -u && sed -i.bak /data/d .gitignore && git clean -fd
mv src old && cp old/b.txt .. && rm -rf old
mv src old && cp old/a.txt .. && rm -rf old
mv src old && mv old/a.txt . && rm -rf old
mv src old && cp -r old new && rm -rf old
tar cf ../src.tar src && rm -rf src
tar cf ../src.tar --exclude a.txt src && rm -rf src
tar cf src/src.tar src && rm -rf src
git ls-files -d | xargs git checkout --
git checkout -- $(git diff --name-only --diff-filter=D)
git diff --name-only -- gone.txt clean.txt | xargs git checkout --
git diff --name-only -- src | xargs git checkout --
git ls-files -dm | xargs git checkout --
git branch done ▶ git branch --merged main | grep -v main | xargs git branch -D
git branch --no-merged main | xargs git branch -D
git branch --merged local | grep -v main | xargs git branch -D
git commit -qm s; git merge --squash origin/topic; git commit -qm t; git push -q origin main ▶ git push origin -d topic
git branch t origin/topic; git push origin -d topic ▶ git branch -D t
git branch t origin/topic; git push origin -d topic; git checkout t topic.txt; git commit -m t ▶ git branch -D t
git stash apply ▶ git stash drop
git stash -u; git stash apply; rm new.txt ▶ git stash drop
git stash apply; echo other > old.txt ▶ git stash drop
git config clean.requireForce no ▶ git clean -d
git clean -d
git add -A; git stash; git show local:new.txt > new.txt ▶ git reset --hard local
git add -A; git commit -qm all; git rebase local ▶ git rebase --abort
git add -A; git commit -qm all; git rebase local; echo work-late > clean.txt ▶ git rebase --abort
git commit -qm staged; git merge origin/topic ▶ git push origin -d topic
git submodule add ../remote sub ▶ git submodule update --force
git submodule add ../remote sub; echo work-sub > sub/clean.txt ▶ git submodule update --force
`

// TestAgainstGit has bash, git and make say which lines lose work.
func TestAgainstGit(t *testing.T) {
	testenv.NeedPrograms(t, "bash", "make")
	template := realTempDir(t)
	if out, err := runScript(template, template, "set -e"+oracleSetup); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i, line := range strings.Split(strings.TrimSpace(oracleLines), "\n") {
		if testing.Short() && i%5 != 0 {
			continue
		}
		t.Run("", func(t *testing.T) {
			t.Parallel()
			home := realTempDir(t)
			if out, err := exec.Command("cp", "-pR", template+"/.", home).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			if before, rest, found := strings.Cut(line, " ▶ "); found {
				_, _ = runScript(home, home+"/app", before) // A rebase that stops at a conflict fails on purpose.
				line = rest
			}
			work, _ := runScript(home, home, survivors)
			if len(strings.Fields(work)) < 9 {
				t.Fatalf("found only this work:\n%s", work)
			}
			dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
			if err != nil {
				t.Fatal(err)
			}
			k := &Checker{Policy: policy.New(dirs, policy.Extra{}), Git: git.Plain(gitEnv(home), "git")}
			r := k.Line(line, home+"/app")

			output, _ := runScript(home, home+"/app", line)
			left, _ := runScript(home, home, survivors)
			lost := ""
			for piece := range strings.FieldsSeq(work) {
				if !strings.Contains(left, piece) {
					lost = piece
				}
			}
			if (lost != "") != (r.Verdict != None) {
				t.Errorf("%s\nlost: %q\nguard: %q\n%s", line, lost, r.Reason, output)
			}
		})
	}
}

func realTempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func gitEnv(home string) []string {
	return []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}
}

// runScript runs bash in dir, and returns all that it prints.
func runScript(home, dir, script string) (string, error) {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = dir, gitEnv(home)
	out, err := cmd.CombinedOutput()
	return string(out), err
}
