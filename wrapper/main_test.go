package wrapper_test

import (
	"encoding/json"
	"flag"
	"hash/crc32"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"guard/hook/claude"
	"guard/internal/testenv"
)

func TestMain(m *testing.M) {
	// Children inherit an ignored signal, as under nohup, but not a caught one.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	testenv.Main(m)
}

// full is set by make test-full. Tests then run under every back end as both users, and kill at every step.
var full = os.Getenv("GUARD_TEST_FULL") != ""

// usersOn returns the users that a test runs as on a machine. Unless full is set, each back end gets one.
func usersOn(m machine) []testenv.User {
	switch {
	case full:
		return []testenv.User{testenv.Ordinary, testenv.Superuser}
	case m.name == "mounts-without-landlock":
		return nil
	case m.name == "broker" && os.Geteuid() == 0:
		return []testenv.User{testenv.Superuser}
	}
	return []testenv.User{testenv.Ordinary}
}

// A world is a throw-away home on one kind of machine.
type world struct {
	*testenv.World
	t       *testing.T
	backend string
	user    testenv.User
}

type machine struct {
	name, backend string
	without       []testenv.Feature
}

var machines = []machine{
	{"mounts", "mounts", nil},
	{"broker", "broker", []testenv.Feature{testenv.Namespaces}},
	{"mounts-without-landlock", "mounts", []testenv.Feature{testenv.Landlock}},
	{"landlock", "landlock", []testenv.Feature{testenv.Namespaces, testenv.Listener}},
}

func init() {
	if runtime.GOOS == "darwin" || testenv.SimDarwin {
		machines = []machine{{"seatbelt", "seatbelt", nil}}
	}
}

// pickedBackends has, for a machine's name and a user, a function that returns the back end that guard picks there.
var pickedBackends sync.Map

func newWorld(t *testing.T, m machine, user testenv.User) *world {
	t.Helper()
	w := &world{World: testenv.NewWorld(t, user), t: t, backend: m.backend, user: user}
	w.Prefix = testenv.Without(m.without...)
	// The first test on a machine asks, in a world of its own so that its own home stays new.
	ask := sync.OnceValue(func() string { return w.fresh().pickedBackend() })
	picked, _ := pickedBackends.LoadOrStore(m.name+string(user), ask)
	testenv.Need(t, picked.(func() string)() == m.backend, "a kernel that allows the "+m.backend+" back end")
	return w
}

func (w *world) pickedBackend() string {
	var report struct{ Backend string }
	_ = json.Unmarshal([]byte(w.Run("guard", "doctor", "--json").Out), &report)
	return report.Backend
}

// showsViews reports whether the back end can show a file with other content, such as a masked .env.
func (w *world) showsViews() bool { return w.backend == "mounts" || w.backend == "broker" }

// countMasked is a script that counts the placeholders in .env, or in the variables of a back end without views.
const countMasked = "grep -c guard-masked .env 2>/dev/null || env | grep -c guard-masked\n"

// everywhere runs a test under each back end.
func everywhere(t *testing.T, test func(*world)) { on(t, machines, test) }

// exactly runs a test of something that Landlock alone cannot do.
func exactly(t *testing.T, test func(*world)) { on(t, backedBy("mounts", "broker"), test) }

// backedBy returns those of the named machines that can be had here. macOS is none of them.
func backedBy(names ...string) []machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m machine) bool { return !slices.Contains(names, m.name) })
}

// on runs a test on each of some machines, or with -short on the first alone.
func on(t *testing.T, machines []machine, test func(*world)) {
	if testing.Short() && len(machines) > 1 {
		machines = machines[:1]
	}
	onEach(t, machines, test)
}

// onEach is like on, also with -short. It is for the few tests that show that a back end works at all.
func onEach(t *testing.T, machines []machine, test func(*world)) {
	t.Parallel()
	for _, m := range machines {
		for _, user := range usersOn(m) {
			t.Run(m.name+"/"+string(user), func(t *testing.T) {
				t.Parallel()
				test(newWorld(t, m, user))
			})
		}
	}
}

// size returns how large to make a test: short under -short, and otherwise long.
func size(short, long int) int {
	if testing.Short() {
		return short
	}
	return long
}

// sampled is for the rows of a large table. With -short it skips three rows in four, and always the same ones.
func sampled(t *testing.T) {
	if crc32.ChecksumIEEE([]byte(t.Name()))%4 != 0 {
		testenv.Slow(t)
	}
}

// usual is a world for a test that does not depend on the back end.
func usual(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, machines[*usualMachine], testenv.Ordinary)
}

// blind is a world whose back end cannot see opens, so that guard has to go by what a command prints.
func blind(t *testing.T) *world {
	if machines[0].backend == "seatbelt" {
		return usual(t)
	}
	t.Parallel()
	w := newWorld(t, backedBy("mounts-without-landlock")[0], testenv.Ordinary)
	w.RemoveFUSE()
	return w
}

var usualMachine = flag.Int("machine", 0, "the index of the machine for tests that name none")

// unfiltered runs a script and returns all that it printed. The output goes to a file first,
// so that redaction cannot pass for confinement.
func (w *world) unfiltered(script string, prefix ...string) string {
	w.t.Helper()
	w.Write("~/out/log", "")
	r := w.Run(append(prefix, "bash", "-c", "exec >~/out/log 2>&1\n"+script)...)
	return w.Read("~/out/log") + r.Out
}

// confined runs a command so that it goes on after a secret file, and can try each of its ways to read one.
var confined = []string{"guard", "exec", "--without-secrets", "--"}

// refusing is like Confined, but an open of a secret file fails and the script goes on.
func (w *world) refusing(script string) testenv.Result {
	w.t.Helper()
	return w.Run(slices.Concat(confined, []string{"bash", "-c", script})...)
}

// withoutNotes takes what guard says about logins, placeholders and refused files off the end of the output.
func withoutNotes(r testenv.Result) testenv.Result {
	const starts = `\S+ found no login|these were placeholders|.* holds? secrets, so \S+ could not`
	note := regexp.MustCompile(`guard: (` + starts + `)(?s:.*)`)
	r.Out = note.ReplaceAllString(r.Out, "")
	return r
}

// expect checks a result's status, and that its output matches a pattern and holds no secret.
func (w *world) expect(r testenv.Result, status int, pattern string) {
	w.t.Helper()
	if runtime.GOOS == "darwin" { // Its sandbox refuses with EPERM where Linux gives EACCES.
		r.Out = strings.ReplaceAll(r.Out, "Operation not permitted", "Permission denied")
	}
	leaks := w.Leaks(r.Out)
	if r.Status != status || !regexp.MustCompile(pattern).MatchString(r.Out) || leaks > 0 {
		w.t.Errorf("want status %d, no secret and output matching %q; got status %d, %d secrets:\n%s",
			status, pattern, r.Status, leaks, r.Out)
	}
}

// ownSettings are a user's settings for Claude Code.
// guard would add that rule too, so only its receipt tells whose it is.
const ownSettings = `{"model": "opus", "hooks": {}, "permissions": {"allow": ["Bash(exit)"]}}` + "\n"

// clientScript is the script in which Claude Code runs a command.
func (w *world) clientScript(setup, command string) string {
	quoted := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
	return "true && " + setup + " && eval " + quoted + " < /dev/null && pwd -P >| " + w.Path("~/cwd")
}

// A decision is the hook's answer to a Bash call.
type decision struct {
	Verdict string `json:"permissionDecision"`
	Reason  string `json:"permissionDecisionReason"`
	Input   struct {
		Command string `json:"command"`
	} `json:"updatedInput"`
}

func jsonText(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// event is the hook's input. The fields start with the event's name.
func event(cwd, fields string) string {
	return `{"session_id":"s","cwd":` + jsonText(cwd) + `,"hook_event_name":` + fields + "}"
}

func bashEvent(command string) string {
	return `"PreToolUse","tool_name":"Bash","tool_input":{"command":` + jsonText(command) + "}"
}

func (w *world) hookCommand(fields string) *exec.Cmd {
	cmd := w.Command("guard", "hook")
	cmd.Stdin = strings.NewReader(event(w.Project, fields))
	return cmd
}

func (w *world) hook(command string) decision {
	w.t.Helper()
	r := w.Finish(w.hookCommand(bashEvent(command)))
	var answer struct {
		Specific decision `json:"hookSpecificOutput"`
	}
	if err := json.Unmarshal([]byte(r.Out), &answer); err != nil {
		w.t.Fatalf("the hook's answer to %s: %v\n%s", command, err, r.Out)
	}
	return answer.Specific
}

// runRewritten runs a call as the client would, after a prompt and a Yes if the hook asks.
func (w *world) runRewritten(d decision) testenv.Result {
	w.t.Helper()
	if d.Verdict == "ask" {
		w.Finish(w.hookCommand(strings.Replace(bashEvent(d.Input.Command), "PreToolUse", "PermissionRequest", 1)))
	}
	return w.Run("bash", "-c", w.clientScript(claude.Line(testenv.Guard)+"\n:", d.Input.Command))
}

// call makes a Bash call as the client would. It must not cause a prompt.
func (w *world) call(command string) testenv.Result {
	w.t.Helper()
	d := w.hook(command)
	if d.Verdict != "" {
		w.t.Fatalf("%s: the hook says %s: %s", command, d.Verdict, d.Reason)
	}
	return w.runRewritten(d)
}

// approve makes a Bash call that must cause a prompt matching a pattern, and answers yes.
func (w *world) approve(command, prompt string) testenv.Result {
	w.t.Helper()
	d := w.hook(command)
	if d.Verdict != "ask" || !regexp.MustCompile(prompt).MatchString(d.Reason) {
		w.t.Fatalf("%s: want a prompt matching %q, got %q: %s", command, prompt, d.Verdict, d.Reason)
	}
	return w.runRewritten(d)
}
