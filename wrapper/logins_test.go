package wrapper_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"guard/internal/testenv"
)

// An inbox is a mock API that keeps the bodies of the requests that change something.
type inbox struct {
	mu     sync.Mutex
	bodies []string
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.bodies = append(in.bodies, string(body))
	}
	_, _ = io.WriteString(w, "{}")
}

// take returns the bodies since the last call.
func (in *inbox) take() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	bodies := in.bodies
	in.bodies = nil
	return bodies
}

// allowFindings runs the command that a stopped send has offered, with the user's Yes.
func (w *world) allowFindings(stopped testenv.Result) {
	w.t.Helper()
	w.expect(w.approve(regexp.MustCompile(`guard scan --allow .*`).FindString(stopped.Out), "grant.finding"), 0, "")
}

func TestNothingSecretIsPosted(t *testing.T) {
	w := usual(t)
	testenv.NeedPrograms(t, "gh")
	token, key, in := w.Secret(), w.key(), new(inbox)
	server := w.api(false, bearing(token), in).URL
	post := "gh api " + server + "/gists "
	w.Write("~/.config/gh/hosts.yml", fmt.Sprintf("%q:\n  oauth_token: %s\n127.0.0.1:\n  oauth_token: %[2]s\n",
		strings.TrimPrefix(server, "http://"), token))
	w.Env = append(w.Env, "GH_NO_UPDATE_NOTIFIER=1")
	w.Write("debug.log", "started\nusing "+key+"\n")
	w.Write("notes.md", "all is well\n")

	w.expect(w.call("cat notes.md | "+post+"-F a=@- -F b=@notes.md && "+post+"--input <(cat notes.md)"), 0, "")
	if got := strings.Join(in.take(), ""); strings.Count(got, "all is well") != 3 {
		t.Errorf("the server got %q", got)
	}
	var stopped testenv.Result
	for _, send := range []string{
		post + "-F body=@debug.log", post + `-f "body=$(tail debug.log)"`, post + "--input <(cat debug.log)",
		"cat debug.log | " + post + "--input -", post + "--input - < debug.log",
		"tar czf logs.tgz debug.log && " + post + "--input logs.tgz",
	} {
		stopped = w.call(send)
		w.expect(stopped, 1, `(?s)gh was stopped.*secret.push.*:\d: .*\*\*\*\*`)
		if len(in.take()) > 0 {
			t.Errorf("%s reached the server", send)
		}
	}
	w.allowFindings(stopped)
	w.call(post + "-F body=@debug.log")
	if got := strings.Join(in.take(), ""); !strings.Contains(got, key) {
		t.Errorf("after a Yes the server got %q", got)
	}
}

func TestNothingSecretIsPublished(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "npm")
	token, in := w.Secret(), new(inbox)
	registry := w.api(false, bearing(token), in).URL
	w.Write("~/.npmrc", fmt.Sprintf("registry=%s/\nupdate-notifier=false\n%s/:_authToken=%s\n",
		registry, strings.TrimPrefix(registry, "http:"), token))
	w.Write("package.json",
		`{"name": "a", "version": "1.0.0", "files": ["dist"], "scripts": {"prepublishOnly": "cp source.js dist/a.js"}}`)
	w.Write("dist/a.js", "")
	w.Write("source.js", "const key = '"+w.key()+"'\n") // It gets into the package only as that is published.

	stopped := w.approve("npm publish", "publishes")
	w.expect(stopped, 1, `(?s)npm publish was stopped.*package/dist/a.js:1`)
	if len(in.take()) > 0 {
		t.Error("the package reached the registry")
	}
	w.expect(w.approve("npm publish", "publishes"), 1, "^guard: npm publish was stopped")
	w.allowFindings(stopped)
	w.expect(w.approve("npm publish", "publishes"), 0, `\+ a@1.0.0`)
	if len(in.take()) != 1 {
		t.Error("after a Yes the package did not reach the registry")
	}
}

func TestRcloneKeepsItsLogin(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "rclone")
	token := w.Secret()
	listing := `<multistatus xmlns="DAV:"><response><href>/found.txt</href><propstat><prop><resourcetype/></prop>` +
		`<status>HTTP/1.1 200 OK</status></propstat></response></multistatus>`
	server := w.api(false, bearing(token), saying(listing))
	w.Write("~/.config/rclone/rclone.conf", "[box]\ntype = webdav\nurl = "+server.URL+"\nbearer_token = "+token+"\n")
	w.expect(w.call("rclone listremotes && rclone lsf box:"), 0, "^box:\nfound.txt\n$")
	w.staysHidden("rclone config show", "rclone config dump", "rclone cat ~/.config/rclone",
		"rclone lsf box: --dump auth")
}

// A deploy runs the project's code, which would see the login. A script stands in for the tool.
func TestDeployAsks(t *testing.T) {
	w := usual(t)
	w.Plant("~/.pulumi/credentials.json", `{"accessTokens": {"a": "%s"}}`)
	w.Write("~/bin/pulumi", "#!/bin/sh\ngrep -c accessTokens ~/.pulumi/credentials.json\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+testenv.Path)
	w.expect(w.call("pulumi stack ls"), 0, "^1\n$")
	w.expect(w.approve("pulumi preview", "login for pulumi"), 0, "^1\n$")
	w.Write("deploy.sh", "pulumi preview\n")
	if r := w.call("sh deploy.sh"); r.Status == 0 || !strings.Contains(r.Out, "has not agreed") {
		t.Errorf("from a script: %+v", r)
	}
}

// Logged out, netlify env:get says that a variable is not set, and succeeds.
func TestMissingLoginIsToldAfterSuccess(t *testing.T) {
	w := usual(t)
	w.Plant("~/.config/netlify/config.json", `{"auth": {"token": "%s"}}`)
	w.Write("~/bin/netlify", "#!/bin/sh\necho No value set\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+testenv.Path)
	w.Write("get.sh", "netlify env:get MAIL\n")
	w.expect(w.call("sh get.sh"), 0, "^No value set\nguard: netlify ran without its credential")
	w.expect(w.call("netlify status"), 0, "^No value set\n$")
}

func TestSensitiveOutputsStayHidden(t *testing.T) {
	w := usual(t)
	w.Plant("~/bin/tofu", `#!/bin/sh
case $* in
*-json*) echo '{"pw": {"sensitive": true, "value": "%s"}, "url": {}}';;
*) echo shown;;
esac`)
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+testenv.Path)
	w.expect(w.call("tofu output && tofu output -raw url"), 0, "^shown\nshown\n$")
	w.expect(w.call("tofu output -raw pw"), 1, `sensitive output \(pw\)`)
	w.staysHidden("tofu -chdir=. output -json")
}

func TestBuildsKeepTheirSettings(t *testing.T) {
	w := usual(t)
	w.Plant("~/.gradle/gradle.properties", "repoPassword=%s\n")
	w.Write("gradlew", "#!/bin/sh\ncat ~/.gradle/gradle.properties\n")
	w.expect(w.call("./gradlew"), 0, "^repoPassword=.guard-redacted")
	w.Plant("~/.bundle/config", "---\nBUNDLE_GEM__TEST: \"minitest\"\nBUNDLE_GEMS__EXAMPLE__COM: \"me:%s\"\n")
	w.expect(w.Confined("cat ~/.bundle/*"), 0, `(?s)"minitest".*"me:.guard-redacted`)
	if d := w.hook("cat ~/.gradle/gradle.properties"); d.Verdict != "deny" {
		t.Errorf("cat gets %q", d.Verdict)
	}
	if d := w.hook("docker run -v ~/.gradle:/home/gradle/.gradle gradle"); d.Verdict != "" {
		t.Errorf("a build in a container gets %q: %s", d.Verdict, d.Reason)
	}
}

func TestLoggedOutInsteadOfFailing(t *testing.T) {
	everywhere(t, func(w *world) {
		w.Plant("~/.cache/huggingface/token", "%s")
		w.Plant("~/.config/pypoetry/auth.toml", "[pypi-token]\npypi = '%s'\n")
		w.Write("~/.config/pypoetry/config.toml", "settings\n")
		w.Write("read.sh", `cat "$HF_TOKEN_PATH" "$POETRY_CONFIG_DIR"/*`)
		w.expect(w.call("sh read.sh"), 0, "^settings\n$")
	})
}

// Firebase's CLI replaces its store at every start. A script that does the same stands in for it.
func TestRewrittenStoreDoesNotBreakItsOwner(t *testing.T) {
	w := usual(t)
	w.Plant("~/.config/configstore/firebase-tools.json", `{"tokens": {"refresh_token": "%s"}}`)
	w.Write("~/.config/other/settings", "settings\n")
	w.Write("~/bin/firebase", `#!/bin/sh -e
cd "${XDG_CONFIG_HOME:-$HOME/.config}"
cat other/settings
cat configstore/firebase-tools.json 2>/dev/null | tee configstore/new | grep -c refresh_token || true
mv configstore/new configstore/firebase-tools.json
if [ "$1" = emulators:start ]; then firebase projects:list; fi`)
	w.Write("~/bin/pnpm", "#!/bin/sh\n~/bin/firebase --version\n")
	w.Write("package.json", `{"scripts": {"emulate": "tsc && firebase emulators:start"}}`)
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+testenv.Path)
	w.expect(w.call("firebase emulators:start"), 0, "^settings\n0\nsettings\n1\n$")
	w.expect(w.call("pnpm run emulate"), 0, "^settings\n0\n$")
}
