//go:build linux

package landlock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/testenv"
	"guard/landlock/plantest"
	"guard/landlock/seccomp"
)

// runScript returns the standard output of a shell script. Unless b is nil, the script runs with dir/.env hidden.
func runScript(t *testing.T, b *Backend, dir, script string) string {
	t.Helper()
	var out bytes.Buffer
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + testenv.Path, "HOME=" + dir}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = new(bytes.Buffer), &out, new(bytes.Buffer)
	var err error
	if b == nil {
		err = cmd.Start()
	} else {
		var plan sandbox.Plan
		plan.Hide(dir+"/.env", true)
		_, err = b.Enter(&plan, cmd.Start)
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	return out.String()
}

// Many users have older kernels, so these tests do without what newer ones have added.
func TestOlderKernels(t *testing.T) {
	newest, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	for abi := 1; abi <= min(newest, 4); abi++ {
		for _, kind := range []kind{kindBroker, kindLandlock} {
			t.Run(fmt.Sprintf("%s/ABI%d", kind, abi), func(t *testing.T) {
				testOlderKernel(t, &Backend{kind: kind, abi: abi, features: seccomp.Linux513})
			})
		}
	}
}

func testOlderKernel(t *testing.T, b *Backend) {
	dir := t.TempDir()
	runScript(t, nil, dir, "echo secret > .env; mkdir -p work/a work/b .aws; echo moved > work/a/f")

	const attempts = "cat .env; echo x >> .env; rm -f .env; mv .env work/m; ln .env work/h; cat work/m work/h; echo ran"
	if got := runScript(t, b, dir, attempts); got != "ran\n" {
		t.Errorf("the command printed %q", got)
	}
	if b.kind == kindBroker || b.abi >= truncateABI {
		runScript(t, b, dir, `perl -e 'truncate ".env", 0'`)
	}
	plantest.CheckContent(t, dir+"/.env", "secret\n")

	// ABI 1 refuses any move to another directory. The broker makes up for it.
	want := "moved\n"
	if b.kind == kindLandlock && b.abi < referABI {
		want = ""
	}
	if got := runScript(t, b, dir, `perl -e 'rename "work/a/f", "work/b/f"'; cat work/b/f`); got != want {
		t.Errorf("after a rename, got %q", got)
	}

	if b.kind == kindBroker && b.abi == 1 {
		testenv.NeedPrograms(t, "python3")
		filecalls, _ := filepath.Abs("../testdata/filecalls.py")
		got := runScript(t, b, dir, "python3 "+filecalls+" confined old")
		want := runScript(t, nil, dir, "python3 "+filecalls+" plain old")
		if got != want || want == "" {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestEnterReturnsTheErrorOfStart(t *testing.T) {
	abi, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	for _, kind := range []kind{kindBroker, kindLandlock} {
		s, err := (&Backend{kind: kind, abi: abi}).Enter(new(sandbox.Plan), func() error { return unix.ENOEXEC })
		if s != nil || !errors.Is(err, unix.ENOEXEC) {
			t.Errorf("%s: got %v, %v", kind, s, err)
		}
	}
}

// When a signal reaches the broker, older kernels may report an error on the listener, or give the caller descriptor 0.
// Nor do they wake a worker when the sandbox ends.
func TestSignalsToTheBroker(t *testing.T) {
	testenv.Slow(t)
	abi, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	dir, plan := plantest.NewTree(t)
	const script = `
		for (1..30000) { open F, "/etc/passwd" or die $!; $wrong++ if fileno(F) == 0; close F }
		open F, $ARGV[0] and die "the secret opens";
		$!{EACCES} or die $!;
		print $wrong + 0`
	var out bytes.Buffer
	cmd := exec.Command("perl", "-e", script, dir+"/secret")
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{}, new(bytes.Buffer), &out, &out
	if _, err := (&Backend{kind: kindBroker, abi: abi}).Enter(plan, cmd.Start); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for len(done) == 0 {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			tid, _ := strconv.Atoi(thread.Name())
			_ = unix.Tgkill(os.Getpid(), tid, unix.SIGURG)
		}
	}
	if err := <-done; err != nil || out.String() != "0" {
		t.Errorf("wrong descriptors: %s, %v", &out, err)
	}
	stacks := make([]byte, 1<<20)
	testenv.Eventually(t, "the broker's threads end with the sandbox", func() bool {
		return !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*workerPool)"))
	})
}

func TestBrokerAsksTheGate(t *testing.T) {
	abi, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	plantest.CheckGate(t, func(plan *sandbox.Plan, start func() error) error {
		_, err := (&Backend{kind: kindBroker, abi: abi}).Enter(plan, start)
		return err
	})
}
