//go:build linux

package landlock

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/testenv"
	"guard/landlock/seccomp"
)

// Older kernels are normal. These tests do without what newer ones have added.
func TestOlderKernels(t *testing.T) {
	newest, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	filecalls, _ := filepath.Abs("../testdata/filecalls.py")
	for abi := 1; abi <= min(newest, 4); abi++ {
		for _, kind := range []kind{kindBroker, kindLandlock} {
			t.Run(fmt.Sprintf("%s/ABI%d", kind, abi), func(t *testing.T) {
				dir := t.TempDir()
				run := func(b *Backend, script string) string {
					var out bytes.Buffer
					cmd := exec.Command("/bin/sh", "-c", script)
					cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = dir, []string{"PATH=" + testenv.Path, "HOME=" + dir}, new(bytes.Buffer), &out
					cmd.Stderr = new(bytes.Buffer)
					var plan sandbox.Plan
					plan.Hide(dir+"/.env", true)
					start := cmd.Start
					if b != nil {
						start = func() error { _, err := b.Enter(&plan, cmd.Start); return err }
					}
					if err := start(); err != nil {
						t.Fatal(err)
					}
					_ = cmd.Wait()
					return out.String()
				}
				run(nil, "echo secret > .env; mkdir -p work/a work/b .aws; echo moved > work/a/f")
				b := &Backend{kind: kind, abi: abi, features: seccomp.Linux513}
				if got := run(b, "cat .env; echo x >> .env; rm -f .env; mv .env work/m; ln .env work/h; cat work/m work/h; echo ran"); got != "ran\n" {
					t.Errorf("the command printed %q", got)
				}
				if got := run(nil, "cat .env"); got != "secret\n" {
					t.Errorf("the file now holds %q", got)
				}
				// The first version of Landlock refuses any move to another directory. The broker makes up for it.
				want := "moved\n"
				if kind == kindLandlock && abi < referABI {
					want = ""
				}
				if got := run(b, `perl -e 'rename "work/a/f", "work/b/f"'; cat work/b/f`); got != want {
					t.Errorf("after a rename, got %q", got)
				}
				if kind == kindBroker || abi >= truncateABI {
					if run(b, `perl -e 'truncate ".env", 0'`); run(nil, "cat .env") != "secret\n" {
						t.Error("the file was truncated")
					}
				}
				if kind == kindBroker && abi == 1 {
					testenv.NeedPrograms(t, "python3")
					if got, want := run(b, "python3 "+filecalls+" confined old"), run(nil, "python3 "+filecalls+" plain old"); got != want || want == "" {
						t.Errorf("got:\n%s\nwant:\n%s", got, want)
					}
				}
			})
		}
	}
}

// When a signal reaches the broker, older kernels may report an error on the listener, or give the caller descriptor 0.
// Nor do they wake a worker when the sandbox ends.
func TestSignalsToTheBroker(t *testing.T) {
	abi, err := abiVersion()
	testenv.Need(t, err == nil, "Landlock")
	var out bytes.Buffer
	secret := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(secret, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var plan sandbox.Plan
	plan.Hide(secret, false)
	cmd := exec.Command("perl", "-e", `for (1..30000) { open F, "/etc/passwd" or die $!; $wrong++ if fileno(F) == 0; close F }
		open F, $ARGV[0] and die "the secret opens"; $!{EACCES} or die $!; print $wrong + 0`, secret)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{}, new(bytes.Buffer), &out, &out
	if _, err := (&Backend{kind: kindBroker, abi: abi}).Enter(&plan, cmd.Start); err != nil {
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
	for end := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		stacks := make([]byte, 1<<20)
		if stacks = stacks[:runtime.Stack(stacks, true)]; !bytes.Contains(stacks, []byte("(*workerPool)")) {
			break
		} else if time.Now().After(end) {
			t.Fatalf("the broker outlives its sandbox:\n%s", stacks)
		}
	}
}
