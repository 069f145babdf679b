package wrapper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/ipc"
	"guard/internal/proc"
	"guard/internal/scan"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/internal/term"
	"guard/internal/words"
)

// A push is caught where git packs it. However it was started, and whatever carries it, git asks the remote
// what it has and then runs "git pack-objects", with that and what it is to send on standard input.
// git finds that git in GIT_EXEC_PATH, where it is guard. No hook or setting is involved.
//
// This file is the confined side. The supervisor's, which knows the user's own values, is push.go.

// gitVariable tells a git what the git that started it is doing: a verb, and for a push a space and the remote.
const gitVariable = "GUARD_GIT"

// packsForHere are the verbs whose packs stay on this machine. Any other verb's is scanned.
const packsForHere words.List = "clone fetch pull bundle archive upload-pack daemon http-backend"

// nestedGit returns the real git, if this one was started by git or by one of its hooks, aliases or scripts.
func nestedGit(name string) (program string, nested bool) {
	programs, env := os.Getenv("GIT_EXEC_PATH"), os.Environ()
	first, _ := lookPath(name, env)
	if filepath.Base(name) != "git" || programs == "" || filepath.Dir(first) != filepath.Clean(programs) {
		return "", false
	}
	if real, err := os.Readlink(filepath.Join(programs, "git-http-fetch")); err == nil {
		first = filepath.Join(filepath.Dir(real), "git")
		if _, err := os.Stat(first); err == nil {
			return first, true
		}
	}
	program, err := nextProgram("git", env, 0)
	return program, err == nil
}

// runNested does the work of a nested git, which is steered no further than to scan a push.
func runNested(program string, argv []string) (int, error) {
	g := parseGit(argv)
	program, err := adoptParent(program, g.verb)
	if err != nil {
		return 0, err
	}
	parent, remote, _ := strings.Cut(os.Getenv(gitVariable), " ")
	g.announce()
	argv = append([]string{program}, argv[1:]...)
	sends := g.verb == "pack-objects" && g.flags.Has("--stdout") && g.flags.Has("--revs --thin") && !packsForHere.Has(parent)
	if !sends || os.Getenv(supervisorVariable) == "" {
		return 0, become(argv)
	}
	revisions, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = vetPush(parseRevisions(string(revisions)), parent, remote)
	}
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(program, argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(revisions), os.Stdout, os.Stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return eventOf(status).status, nil
}

// withGitPrograms points every git at the stand-in for its programs, also one that is not started through the shim.
func (s *supervisor) withGitPrograms(env []string) []string {
	standIn := filepath.Join(s.tools.Shims, shim.GitPrograms)
	if s.tools.Programs["git-remote-https"] == "" || getenv(env, "GIT_EXEC_PATH") != "" {
		return env
	}
	return with(env, "GIT_EXEC_PATH="+standIn)
}

// adoptParent does what the shim would have done for the git that started this one, which may have gone round it.
// It returns the git to run in place of usual: versions cannot be mixed.
func adoptParent(usual, verb string) (string, error) {
	args, _ := proc.Args(os.Getppid())
	program, _ := proc.Program(os.Getppid())
	program, _ = fsys.Resolve(program)
	if len(args) == 0 || !strings.HasPrefix(filepath.Base(program)+"-", "git-") {
		return usual, nil // an alias, a hook or a script
	}
	if verb, ok := strings.CutPrefix(filepath.Base(args[0]), "git-"); ok {
		args = slices.Concat([]string{"git", verb}, args[1:])
	}
	parseGit(args).announce()
	madeFor, err := os.Readlink(filepath.Join(os.Getenv("GIT_EXEC_PATH"), shim.GitLink))
	if err != nil || filepath.Base(program) != "git" || fsys.SameFile(program, usual) || fsys.SameFile(program, madeFor) {
		return usual, nil
	}
	if usesSamePrograms(program) {
		return program, nil
	}
	if strings.HasPrefix(verb, "remote-http") {
		fmt.Fprint(os.Stderr, term.Message(program+" is not the git that the session began with, so it gets no saved https login\n"+
			"if it needs one, use "+madeFor))
	}
	os.Unsetenv("GIT_EXEC_PATH")
	return program, catchPack(program)
}

// usesSamePrograms reports whether a git would, without guard, use the programs that GIT_EXEC_PATH stands in for.
// That is so for the git behind a wrapper script, or behind Apple's /usr/bin/git.
func usesSamePrograms(git string) bool {
	const sample = "git-http-fetch"
	programs, err := execPath(git)
	return err == nil && fsys.SameFile(filepath.Join(programs, sample), filepath.Join(os.Getenv("GIT_EXEC_PATH"), sample))
}

// execPath asks a git where its own programs are.
func execPath(git string) (string, error) {
	cmd := exec.Command(git, "--exec-path")
	cmd.Env = without(os.Environ(), "GIT_EXEC_PATH")
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// announce sets gitVariable for what this git starts.
func (g *gitCall) announce() {
	doing := g.verb
	if g.verb == "push" || g.verb == "send-pack" {
		f := shell.Syntax{Values: "--repo --receive-pack --exec -o --push-option --recurse-submodules"}.Parse(shell.Literals(g.argv[len(g.global)+2:]))
		doing += " " + cmp.Or(append([]string{f.Operand(0)}, shell.Texts(f.Values("--repo"))...)...)
	}
	os.Setenv(gitVariable, doing)
}

// catchPack sees to it that a push is scanned although there is no stand-in for the programs of this git.
func catchPack(program string) error {
	isGuard := func(dir string) bool { return dir != "" && fsys.SameFile(filepath.Join(dir, "git"), selfProgram()) }
	if isGuard(os.Getenv("GIT_EXEC_PATH")) {
		return nil
	}
	for link := range onPath("git", os.Environ()) {
		if back := (&shim.Installed{Shims: filepath.Dir(link)}).Back(); isGuard(back) {
			programs, err := exec.Command(program, "--exec-path").Output()
			if err != nil {
				return fmt.Errorf("cannot scan the push, because git --exec-path failed: %w", err)
			}
			// git looks for its programs on the PATH too.
			os.Setenv("PATH", strings.TrimSpace(string(programs))+":"+os.Getenv("PATH"))
			os.Setenv("GIT_EXEC_PATH", back)
			break
		}
	}
	return nil
}

// parseRevisions reads the input of git pack-objects --revs.
func parseRevisions(text string) (push scan.Push) {
	not := false
	for line := range strings.Lines(text) {
		switch id, has := strings.CutPrefix(strings.TrimSpace(line), "^"); {
		case id == "--not":
			not = !not
		case id == "" || id[0] == '-':
		case has != not:
			push.Has = append(push.Has, id)
		default:
			push.Sends = append(push.Sends, id)
		}
	}
	return push
}

// vetPush has the supervisor scan a push, and returns why it must not go.
func vetPush(push scan.Push, verb, remote string) error {
	if !slices.ContainsFunc(push.Sends, func(id string) bool { return !slices.Contains(push.Has, id) }) {
		return nil
	}
	conn, addr := dial()
	if addr.socket == noSocket {
		return unreachable("the push was stopped: it cannot be scanned")
	}
	if conn != nil {
		defer conn.Close()
		dir, _ := syscall.Getwd()
		_ = conn.Send(ipc.Message{Kind: scanPush, Fields: [][]string{{addr.token}, {dir}, os.Environ(), push.Sends, push.Has, {verb}, {remote}}})
		switch m, _ := conn.Receive(); m.Kind {
		case exited:
			return nil
		case failed:
			return &Failure{number(m, 0), m.Text(1)}
		}
	}
	return errors.New("the push was stopped: the supervisor that scans it does not answer\npush again, in a new command")
}
