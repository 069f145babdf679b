// Package testenv gives tests a built guard and a throw-away home directory.
package testenv

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

// Guard is the path of the program that [Main] built. Any user can run it.
var Guard string

// Path is the PATH of programs under test, after guard's own directory.
const Path = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/opt/homebrew/bin"

// Main builds guard as it is released, and runs the tests.
func Main(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case withoutProgram:
		fmt.Fprintln(os.Stderr, execWithout(Feature(os.Args[1]), os.Args[2:]))
		os.Exit(1)
	case killProgram:
		os.Exit(killAt(os.Args[1:]))
	}
	keepFilesFromChildren()
	shareFUSE()
	runMoreAtOnce()
	// Not under /tmp: Landlock alone cannot protect a file there and leave /tmp usable.
	dir, err := os.MkdirTemp("/var/tmp", "guard-test-")
	if err == nil {
		err = build(dir)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

// keepFilesFromChildren keeps the files that the test program has inherited, such as make's job pipes,
// from the programs under test. Some tests count on a descriptor being closed.
func keepFilesFromChildren() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, e := range entries {
		if fd, err := strconv.Atoi(e.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// runMoreAtOnce doubles the default of go test -parallel, because these tests spend much of their time waiting
// for other processes. A value on the command line is parsed later, and wins.
func runMoreAtOnce() {
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
}

func goBuild(output string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-trimpath", "-o", output}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", filepath.Base(output), err, out)
	}
	return os.Chmod(output, 0o755)
}

func build(dir string) error {
	Guard = filepath.Join(dir, "bin", "guard")
	flags := []string{"-ldflags=-s -w"}
	if SimDarwin {
		var err error
		if flags, err = simDarwinFlags(dir); err != nil {
			return err
		}
	}
	if err := goBuild(Guard, append(flags, "guard/cmd/guard")...); err != nil {
		return err
	}
	// Another user cannot reach the test program where go test keeps it.
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if out, err := exec.Command("cp", self, filepath.Join(dir, withoutProgram)).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return errors.Join(
		os.Symlink(withoutProgram, filepath.Join(dir, killProgram)),
		os.Chmod(dir, 0o755),
		os.Chmod(filepath.Dir(Guard), 0o755),
	)
}

// A Feature is something that a kernel or a container may not offer.
type Feature string

const (
	Namespaces Feature = "namespaces" // as in Docker
	Mounting   Feature = "mounting"   // as on Ubuntu 24.04, where a namespace can be made but not used
	Listener   Feature = "listener"   // a seccomp listener, of which a process can have only one
	Landlock   Feature = "landlock"
	Binding    Feature = "binding" // a socket to listen on, as in Claude Code's sandbox on macOS
)

// Under these names the test program is a helper.
const (
	withoutProgram = "without"
	killProgram    = "kill-at"
)

// Without returns what to put before a command so that the kernel refuses it those features.
func Without(features ...Feature) (prefix []string) {
	for _, f := range features {
		prefix = append(prefix, filepath.Join(Root(), withoutProgram), string(f))
	}
	return prefix
}

// Root is the directory that holds [Guard] and every test's files.
func Root() string { return filepath.Dir(filepath.Dir(Guard)) }

// Need skips a test for which the machine lacks something. In CI it fails instead.
func Need(t testing.TB, have bool, what string) {
	t.Helper()
	switch {
	case have:
	case os.Getenv("CI") != "":
		t.Fatalf("this test needs %s", what)
	default:
		t.Skipf("this test needs %s", what)
	}
}

// NeedLinux skips a test on other systems, in CI too. what names the part of Linux that the test uses.
func NeedLinux(t testing.TB, what string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skipf("this test needs Linux, for %s", what)
	}
}

// Slow leaves a test out of go test -short, and so of make test. It is for one that takes a second of CPU or more.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test is slow; make test-full runs it")
	}
}

// NeedPrograms is [Need] for programs on [Path].
func NeedPrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		Need(t, LookPath(name) != "", name)
	}
}

// LookPath finds a program on [Path], or returns "".
func LookPath(name string) string {
	for _, dir := range filepath.SplitList(Path) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}
