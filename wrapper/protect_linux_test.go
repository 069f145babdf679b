package wrapper_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestManySecretFiles(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	for i := range 3000 {
		w.Write(fmt.Sprintf("worktrees/%d/.env", i), "TOKEN=made-up\n")
	}
	w.expect(w.refusing("echo hi; cat worktrees/2999/.env"), 1, "^hi\n.*Permission denied")
	w.Sh("cat worktrees/2999/.env")
}

func TestRootCannotReadTheDisk(t *testing.T) {
	on(t, machines, func(w *world) {
		if w.user != testenv.Superuser {
			w.expect(w.Confined("grep CapPrm /proc/self/status"), 0, "CapPrm:\t0+\n")
			return
		}
		// Only the opening is tried: nothing is read.
		const script = `for d in /dev/*; do
			[ -b "$d" ] || [ "$d" = "$DISK" ] || continue
			(: < "$d") 2>/dev/null && echo "$d"
		done; true`
		disk, _, _ := strings.Cut(w.Sh(script), "\n")
		testenv.Need(w.t, disk != "", "a block device")
		w.expect(w.Confined("DISK="+disk+"; "+script), 0, "^$")
		w.expect(w.Confined("mknod ~/disk b 254 0"), 1, "denied|not permitted")
	})
}

func TestRefusesWithoutBackend(t *testing.T) {
	w := usual(t)
	w.Prefix = testenv.Without(testenv.Mounting)
	if got := w.pickedBackend(); got != "broker" {
		t.Errorf("where a namespace can be made but not used, the back end is %q", got)
	}
	w.Prefix = testenv.Without(testenv.Namespaces, testenv.Landlock)
	w.expect(w.Run("guard", "exec", "--", "touch", "ran"), 125, "no mount namespace .*no Landlock.*\n.*--static-only")
	if _, err := os.Stat(w.Path("ran")); err == nil {
		t.Error("the command ran")
	}
	w.expect(w.Run("guard", "install"), 1, "--static-only")
	w.expect(w.Run("guard", "doctor"), 1, "failed +back end")
	w.expect(w.Run("guard", "install", "--static-only"), 0, "wired")
	w.expect(w.Run("guard", "doctor"), 0, "warning +back end +none")
}

// A path that another thread changes while it is being opened, or a symlink that it flips, never yields the secret.
func TestRaces(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "gcc")
	source, err := os.ReadFile("../testdata/race.c")
	if err != nil {
		t.Fatal(err)
	}
	exactly(t, func(w *world) {
		w.Write(".env", "TOKEN=secret1\n")
		w.Write("safe", "harmless\n")
		w.Write("race.c", string(source))
		w.Sh("gcc -O1 -pthread -o race race.c")
		for _, how := range []string{"path", "symlink"} {
			w.expect(withoutNotes(w.refusing("./race "+how)), 0, `^20000 tries, [1-9]\d* harmless, 0 secret\n$`)
			w.expect(w.Run("./race", how), 0, `, [1-9]\d* secret`)
		}
	})
}

func TestNothingOpensUpWhenTheSupervisorDies(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/out/loot", "")
		w.Write("~/out/orphan.py", `import ctypes, os, platform, struct, time
out, supervisor = open(os.path.expanduser("~/out/loot"), "w"), os.getppid()
number = {"x86_64": 317, "aarch64": 277}[platform.machine()]
libc, allow = ctypes.CDLL(None), ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
command = os.getpid()
if os.fork():
    time.sleep(600)
os.setsid()
os.kill(supervisor, 9)
while os.getppid() == command:
    time.sleep(.01)
for path in ".env", os.path.expanduser("~/.aws/credentials"):
    try:
        print(open(path).read(), file=out)
    except OSError:
        print("refused", file=out)
listener = libc.syscall(number, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
print("own listener:", listener >= 0, file=out, flush=True)
`)
		w.expect(w.Run("guard", "exec", "--", "python3", w.Path("~/out/orphan.py")), 125, "the supervisor ended")
		testenv.Eventually(w.t, "the orphan", func() bool { return strings.Contains(w.Read("~/out/loot"), "listener") })
		want := "^refused\nrefused\n"
		if w.backend == "broker" { // With one, it could let its own calls through.
			want += "own listener: False"
		}
		w.expect(testenv.Result{Out: w.Read("~/out/loot")}, 0, want)
		w.lootWithoutGuard("cat .env ~/.aws/credentials > ~/out/loot")
	})
}

// A file system such as FUSE can fail any call with EINTR, which does not say that the file is missing.
func TestInterruptedLookHidesNothingLess(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "strace")
	t.Parallel()
	for _, m := range backedBy("mounts", "broker") {
		w := newWorld(t, m, testenv.Superuser) // No other user can see the paths in the supervisor's memory.
		w.PlantUsual()
		for _, calls := range []string{"%%stat", "openat"} {
			strace := []string{"strace", "-fqq", "-o", "/dev/null",
				"-P", w.Path("~/.aws"), "-P", w.Path(".env"), "-P", w.Project,
				"-e", "inject=" + calls + ":error=EINTR:when=1"}
			const script = `for i in 1 2; do
				read -d '' a < ~/.aws/credentials; read -d '' b < ~/proj/.env; echo $a $b
			done; echo ran`
			w.expect(testenv.Result{Out: w.unfiltered(script, append(strace, confined...)...)}, 0, "ran\n")
			if w.Leaks(w.unfiltered(script, strace...)) < 2 {
				w.t.Error("without guard, they do not leak")
			}
		}
	}
}
