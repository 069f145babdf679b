package gitshim

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shim"
	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/process"
)

// git looks for its own programs in GIT_EXEC_PATH before it looks on the PATH. In a sandbox that is the "stand-in",
// [shim.GitPrograms]: a directory of symlinks to the real programs, in which git and the https transport are guard.

const execPathVariable = "GIT_EXEC_PATH"

// sampleProgram is one of git's programs that the stand-in does not replace,
// so its symlink leads to the real directory.
const sampleProgram = "git-http-fetch"

// besideRealPrograms returns the path that a program has in the directory which GIT_EXEC_PATH stands in for.
func besideRealPrograms(name string) (path string, ok bool) {
	sample, err := os.Readlink(filepath.Join(os.Getenv(execPathVariable), sampleProgram))
	return filepath.Join(filepath.Dir(sample), name), err == nil
}

// RemoteHelper returns the real program, if name is one of git's transports, such as git-remote-https.
func RemoteHelper(name string) (program string, ok bool) {
	if !strings.HasPrefix(name, "git-remote-") {
		return "", false
	}
	return besideRealPrograms(name)
}

// useStandIn points git at the stand-in if that was made for this git, and away from it if not.
func useStandIn(program string) {
	for link := range process.OnPath(shim.Git, os.Environ()) {
		standIn := filepath.Join(filepath.Dir(link), shim.GitPrograms)
		madeFor, _ := os.Readlink(filepath.Join(standIn, shim.GitLink))
		current := os.Getenv(execPathVariable)
		if madeFor == program && current == "" {
			os.Setenv(execPathVariable, standIn)
		} else if madeFor != program && current == standIn {
			os.Unsetenv(execPathVariable)
		}
	}
}

// interceptPack makes a git that does not use the stand-in start guard for its pack-objects all the same.
func interceptPack(program string) error {
	if gitIsGuard(os.Getenv(execPathVariable)) {
		return nil
	}
	for link := range process.OnPath(shim.Git, os.Environ()) {
		fewShims := (&shim.Installed{Shims: filepath.Dir(link)}).ShimsForTools()
		if !gitIsGuard(fewShims) {
			continue
		}
		programs, err := execPath(program, os.Environ())
		if err != nil {
			return fmt.Errorf("cannot scan the push, because git --exec-path failed: %w", err)
		}
		os.Setenv("PATH", programs+":"+os.Getenv("PATH")) // git finds the rest of its programs there.
		os.Setenv(execPathVariable, fewShims)
		break
	}
	return nil
}

func gitIsGuard(dir string) bool {
	return dir != "" && fsys.SameFile(filepath.Join(dir, shim.Git), platform.Self())
}

// usesSamePrograms reports whether a git would, without guard, use the programs that GIT_EXEC_PATH stands in for.
// That is so for the git behind a wrapper script, or behind Apple's /usr/bin/git.
func usesSamePrograms(program string) bool {
	programs, err := execPath(program, environ.Without(os.Environ(), execPathVariable))
	inStandIn := filepath.Join(os.Getenv(execPathVariable), sampleProgram)
	return err == nil && fsys.SameFile(filepath.Join(programs, sampleProgram), inStandIn)
}

// execPath asks a git where its own programs are.
func execPath(program string, env []string) (string, error) {
	out, err := git.Plain(env, program).Output("", "--exec-path")
	return strings.TrimSpace(string(out)), err
}
