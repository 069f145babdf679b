package gitshim

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/git"
	"guard/internal/term"
	"guard/internal/words"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// git stash and git commit -a record all changes of the work tree. git merge and git rebase save them for a way back.
// With a secret added to a tracked .env, that fails in the sandbox, and outside it would record the secret.
// So for as long as they run, such a file has the skip-worktree bit of git-update-index(1). git then leaves it alone,
// and still refuses to bring in a commit that changes it.

// integratingCommands are the subcommands that save the work tree's changes.
const integratingCommands words.List = "merge pull rebase"

// skipList is the file, in the git directory, that names the files to which guard has given the bit.
// It is locked while the command runs. If that is killed, the next git finds it unlocked and clears the bits.
const skipList = "guard-skip-worktree"

// RunSkipping runs the real git, program, if argv records all changes of a work tree that has a tracked secret file.
// Otherwise it reports that it has run nothing.
func RunSkipping(program string, argv []string) (status int, ran bool, err error) {
	cwd, _ := os.Getwd()
	command := git.ParseArgv(cwd, argv)
	gitDir := git.Dir(git.WorkTree(command.Dir))
	if !filepath.IsAbs(gitDir) {
		return 0, false, nil
	}
	listPath := filepath.Join(gitDir, skipList)
	if list, err := lockedList(listPath, 0); err == nil {
		newWorkTree(program, command, nil).unskip(list)
	}
	if !recordsAllChanges(command) || command.Help() {
		return 0, false, nil
	}
	tree := newWorkTree(program, command, hiddenFiles())
	files := tree.unskippedSecrets()
	if len(files) == 0 {
		return 0, false, nil
	}
	list, err := lockedList(listPath, os.O_CREATE)
	if err != nil {
		return 0, false, nil // git will say what is wrong with the repository.
	}
	defer tree.unskip(list)
	if _, err := list.WriteString(strings.Join(files, "\x00")); err != nil {
		return 0, true, err
	}
	_ = tree.updateIndex("--skip-worktree", files) // If the index is locked, git fails on that too, and says so.
	status, err = runToEnd(program, argv[1:])
	if !integratingCommands.Has(command.Sub) || !tree.autostashes(command) { // [Steer] has told of the others.
		return status, true, err
	}
	tree.report(protocol.LeftOut{Sub: command.Sub, Files: files})
	if status != 0 && !tree.hasConflict() {
		steps := &steering{Command: command, argv: argv, tree: tree}
		fmt.Fprint(os.Stderr, term.Message("guard does not let git stash "+strings.Join(files, ", ")+
			", which holds secrets, so no commit can change that file\nif that was the cause, ask the user: "+
			steps.withFiles(files)))
	}
	return status, true, err
}

func recordsAllChanges(command *git.Command) bool {
	switch command.Sub {
	case "commit":
		return command.Has("-a --all")
	case "stash":
		pushes, pathspecs := stashPush(command)
		return pushes && len(pathspecs) == 0
	}
	return integratingCommands.Has(command.Sub)
}

// lockedList opens the list of skipped files. It fails if a running command holds it.
func lockedList(path string, flags int) (*os.File, error) {
	list, err := os.OpenFile(path, os.O_RDWR|flags, 0o644)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(list.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		list.Close()
		return nil, err
	}
	return list, nil
}

// unskippedSecrets returns the tracked secret files to which the user has not given the bit.
func (t *workTree) unskippedSecrets() (files []string) {
	if len(t.secrets) == 0 {
		return nil
	}
	args := append([]string{"ls-files", "-z", "-t", "--full-name", "--"}, prefixEach(":(top,literal)", t.secrets)...)
	for entry := range strings.SplitSeq(t.output(args), "\x00") {
		if file, isOrdinary := strings.CutPrefix(entry, "H "); isOrdinary {
			files = append(files, file)
		}
	}
	return files
}

// unskip clears the bit of the files in a locked list. It removes the list, unless a later git has to try again.
func (t *workTree) unskip(list *os.File) {
	defer list.Close()
	text, _ := os.ReadFile(list.Name())
	var files []string
	if len(text) > 0 {
		t.secrets = strings.Split(string(text), "\x00")
		files = t.touched(tracked, nil) // The command may have removed one.
	}
	if len(files) == 0 || t.updateIndex("--no-skip-worktree", files) == nil {
		_ = os.Remove(list.Name())
	}
}

func (t *workTree) updateIndex(flag string, files []string) error {
	_, err := t.run.Output("", slices.Concat([]string{"-C", t.top, "update-index", flag, "--"}, files)...)
	return err
}

// autostashes reports whether a command would have stashed the secret files without guard.
func (t *workTree) autostashes(command *git.Command) bool {
	return command.Has("--autostash") || t.output([]string{"config", "--get-regexp", `\.autostash$`, "true"}) != ""
}

func (t *workTree) hasConflict() bool {
	return t.output([]string{"ls-files", "--unmerged", "--", ":/"}) != ""
}

// runToEnd runs a program with this process's streams, and outlives it whatever signal ends it.
func runToEnd(program string, args []string) (status int, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s)
		}
	}()
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		waited, _ := exit.Sys().(syscall.WaitStatus)
		return process.EventOf(waited).Status, nil
	}
	return 0, err
}
