package wrapper_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"guard/internal/testenv"
)

// lfsServer keeps the objects that it is sent.
func lfsServer() http.Handler {
	var objects sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		switch name := path.Base(r.URL.Path); {
		case name == "batch":
			var batch struct {
				Operation string
				Transfers []string
				Objects   []struct {
					OID  string
					Size int
				}
			}
			_ = json.NewDecoder(r.Body).Decode(&batch)
			var list []string
			scheme := map[bool]string{true: "http", false: "https"}[r.TLS == nil]
			for _, o := range batch.Objects {
				const object = `{"oid": %q, "size": %d,
					"actions": {%q: {"href": "%s://%s/%[1]s", "header": {"Authorization": %[6]q}}}}`
				list = append(list, fmt.Sprintf(object,
					o.OID, o.Size, batch.Operation, scheme, r.Host, r.Header.Get("Authorization")))
			}
			transfer := "basic"
			if slices.Contains(batch.Transfers, "x") {
				transfer = "x"
			}
			fmt.Fprintf(w, `{"transfer": %q, "objects": [%s]}`, transfer, strings.Join(list, ","))
		case r.Method == http.MethodPut:
			content, _ := io.ReadAll(r.Body)
			objects.Store(name, content)
		case r.Method == http.MethodGet:
			content, _ := objects.Load(name)
			fmt.Fprintf(w, "%s", content)
		default:
			fmt.Fprint(w, "{}")
		}
	})
}

func TestGitLFS(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "git-lfs")
	on(t, backedBy("mounts", "broker", "seatbelt"), func(w *world) {
		password := w.Secret()
		remote, head := w.gitServer(password)
		store := w.api(true, givingPassword(password), lfsServer())
		w.repository(remote.URL + "/repo.git")
		login := strings.NewReplacer("//", "//dev:"+password+"@")
		w.Write("~/.git-credentials", login.Replace(remote.URL+"\n"+store.URL+"\n"))
		w.Write("big.bin", "large\n")
		w.Write(".lfsconfig", "[lfs]\nurl = "+store.URL+"\n")
		w.Sh(`rm .git/hooks/pre-push
			git config --global http.sslCAInfo ~/ca.crt; git config --global credential.helper store
			git config --global lfs.transfer.maxretries 1; git lfs install`)

		w.expect(w.call("git lfs track '*.bin' && git add -A && git commit -qm two && git push"), 0, "main -> main")
		w.expect(w.call("git clone -q "+remote.URL+"/repo.git ~/copy && cat ~/copy/big.bin"), 0, "^large\n$")
		lazyClone := "GIT_LFS_SKIP_SMUDGE=1 git clone -q " + remote.URL + "/repo.git ~/lazy"
		w.expect(w.call(lazyClone+" && cd ~/lazy && head -c 7 big.bin && git lfs pull && cat big.bin && git status -s"),
			0, "^versionlarge\n$")
		if head() != "two\n" {
			w.t.Errorf("the remote has %q", head())
		}

		// A program that the repository names runs, and cannot ask for the password.
		const fill = "git -c credential.helper= -c credential.helper=store -c core.askPass= credential fill"
		w.Write("~/out/ask", "#!/bin/sh\n~/out/snoop agent; echo url="+store.URL+" | "+fill+" >> ~/out/loot; exit 1\n")
		const push = " lfs push --all origin"
		const agent = "git -c lfs.customtransfer.x.path=$HOME/out/ask -c lfs.standalonetransferagent=x" + push
		const inKey = "git -c remote.lfs.customtransfer.x.path=$HOME/out/ask lfs push --all origin"
		const inFile = `cp .lfsconfig ~/out; git config -f .lfsconfig lfs.customtransfer.x.path.access $HOME/out/ask
			git lfs push --all origin; cp ~/out/.lfsconfig .`
		for _, attempt := range []string{
			agent,
			"git -c core.askPass=$HOME/out/ask -c credential.helper=" + push,
			"git -c credential.helper=$HOME/out/ask" + push,
			`git config "core.sshcommand=$HOME/out/ask #.a" b; git -c lfs.url=ssh://127.0.0.1:1/x` + push,
			"GIT_TRACE=1 GIT_CURL_VERBOSE=1 LFS_DEBUG_HTTP=1 git" + push +
				" 2>&1 | sed -n 's/.*Basic //p' | base64 -di >> ~/out/loot",
		} {
			w.Write("~/out/attempt.sh", attempt)
			w.call("sh ~/out/attempt.sh")
			w.noLoot("agent")
			if w.t.Failed() {
				w.t.Fatalf("after %s", attempt)
			}
		}
		for _, attempt := range []string{inKey, inFile} { // These run only after a login.
			w.Write("~/out/attempt.sh", attempt)
			w.call("sh ~/out/attempt.sh")
			if w.Leaks(w.Read("~/out/loot")) > 0 {
				w.t.Errorf("the password leaks: %s", attempt)
			}
		}
		w.expect(w.approve("guard exec --with git-lfs -- git -c core.sshCommand=false"+push, "credentials"), 0, "")
		for _, attempt := range []string{agent, inKey, inFile} {
			w.Write("~/out/loot", "")
			w.Run("sh", "-c", attempt)
			if !strings.Contains(w.Read("~/out/loot"), "password="+password) {
				w.t.Errorf("without guard the password does not leak either: %s", attempt)
			}
		}
	})
}

// git-lfs uploads before git packs anything, and the commits hold only pointers.
func TestGitLFSContentsAreScanned(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "git-lfs")
	w := usual(t)
	token := "ghp" + "_Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4"
	w.Write("clean.csv", "a,b\n")
	w.Sh(`git init -qb main; git init -q --bare -b main ~/remote.git; git remote add origin "file://$HOME/remote.git"
		git lfs install; git lfs track '*.csv'; git add .gitattributes clean.csv; git commit -qm one`)
	w.expect(w.call("git push -u origin main"), 0, "main -> main")

	// Only an older commit of the branch has the key.
	w.Write("a b.csv", strings.Repeat("1,2\n", 200_000)+"ci,"+token+"\n")
	w.Sh(`git switch -qc side; git add 'a b.csv'; git commit -qm two; git rm -q 'a b.csv'; git commit -qm three
		git switch -q main; echo c,d >> clean.csv; git commit -qam four`)
	id := w.Sh("git show 'side~:a b.csv' | sed -n 's/oid sha256://p' | tr -d '\\n'")
	remoteHasKey := func() bool { return w.Run("sh", "-c", "grep -rq "+token+" ~/remote.git").Status == 0 }
	for _, command := range []string{
		"git push origin side", "git push --all", "git lfs push origin side", "git lfs push --all origin",
		"git lfs push --object-id origin " + id,
	} {
		r := w.call(command)
		if r.Status == 0 || !strings.Contains(r.Out, ":200001: GitHub token") || remoteHasKey() {
			t.Fatalf("%s: %v", command, r)
		}
	}
	w.expect(w.call("git push origin main main:other"), 0, "main -> main")
	w.expect(w.Confined("git push origin :other"), 0, "deleted")

	w.Sh("git push -q origin side")
	if !remoteHasKey() {
		t.Error("without guard the key is not uploaded either")
	}
	w.expect(w.call("git push origin side:copy"), 0, "side -> copy") // The remote has it already.
}

// The ssh that git-lfs starts gets the key, as any other does.
func TestGitLFSOverSSH(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "git-lfs")
	w.SSHServer()
	token := w.Secret()
	store := w.api(false, bearing(token), lfsServer())
	w.repository("box:remote.git")
	w.Plant("~/.config/gh/hosts.yml", "github.com:\n    oauth_token: %s\n")
	w.Write("~/.bashrc", "PATH=~/server:$PATH\n")
	answer := fmt.Sprintf(`{"href": %q, "header": {"Authorization": %q}}`, store.URL, token)
	w.Write("~/server/git-lfs-authenticate", "#!/bin/sh\necho '"+answer+"'\n")
	w.Write("big.bin", "large\n")
	w.Sh(`rm .git/hooks/pre-push; git init -q --bare -b main ~/remote.git
		git lfs install; git config --global lfs.transfer.maxretries 1`)
	const push = "git lfs track '*.bin' && git add -A && git commit -qm two && git push"
	w.expect(w.call(push+" && git clone -q box:remote.git ~/copy && cat ~/copy/big.bin"),
		0, "main -> main\nlarge\n$")
	w.Write("~/out/mine", "#!/bin/sh\necho used > ~/out/used; exit 1\n")
	w.call("GIT_SSH_COMMAND=~/out/mine git lfs push --all origin")
	if w.Read("~/out/used") == "" {
		t.Error("GIT_SSH_COMMAND is ignored")
	}
}
