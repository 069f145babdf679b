package testenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// With the build tag simdarwin, tests on Linux get a guard that is built from the macOS code.
// This file adds what differs in Go's own library, and a stand-in for sandbox-exec.

// darwinExecutable replaces the source of os.Executable. As on darwin, it returns the path
// that was given to execve, with no symlink resolved.
const darwinExecutable = `package os

import "unsafe"

//go:linkname auxv runtime.getAuxv
func auxv() []uintptr

var startDir, _ = Getwd()

func executable() (string, error) {
	const execFn = 31
	pairs := auxv()
	for pairs[0] != execFn {
		pairs = pairs[2:]
	}
	var path []byte
	for p := pairs[1]; *(*byte)(unsafe.Pointer(p)) != 0; p++ {
		path = append(path, *(*byte)(unsafe.Pointer(p)))
	}
	if path[0] != '/' {
		return startDir + "/" + string(path), nil
	}
	return string(path), nil
}
`

// simDarwinFlags builds the stand-in for sandbox-exec in dir, and returns the flags for building guard.
func simDarwinFlags(dir string) ([]string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	src := filepath.Join(strings.TrimSpace(string(root)), "src")
	calls, err := os.ReadFile(src + "/syscall/syscall_linux.go")
	if err != nil {
		return nil, err
	}
	// On the BSDs, Go does not count a process that got SIGSTOP as stopped.
	const stopped = "Stopped() bool { return w&0xFF == stopped"
	before, after, found := strings.Cut(string(calls), stopped)
	if !found {
		return nil, fmt.Errorf("package syscall no longer has %q", stopped)
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		src + "/os/executable_procfs.go":  dir + "/executable.go",
		src + "/syscall/syscall_linux.go": dir + "/syscall.go",
	}})
	err = errors.Join(err,
		os.WriteFile(dir+"/executable.go", []byte(darwinExecutable), 0o644),
		os.WriteFile(dir+"/syscall.go", []byte(before+stopped+" && Signal(w>>shift) != SIGSTOP"+after), 0o644),
		os.WriteFile(dir+"/overlay.json", overlay, 0o644),
		goBuild(dir+"/sandbox-exec", "guard/internal/testenv/sandboxexec"))
	return []string{
		"-tags=simdarwin", "-overlay=" + dir + "/overlay.json",
		"-ldflags=-s -w -X guard/seatbelt.program=" + dir + "/sandbox-exec",
	}, err
}
