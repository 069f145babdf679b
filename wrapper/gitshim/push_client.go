package gitshim

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"guard/internal/agent"
	"guard/internal/git"
	"guard/internal/words"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// A push is caught where git packs it. However it was started, and whatever carries it, git asks the remote
// what it has and then runs "git pack-objects", with that and what it is to send on standard input.
// git finds that git in GIT_EXEC_PATH, where it is guard. No hook or setting is involved.
//
// This file is the confined side. Package pushscan is the supervisor's, which knows the user's own values.

const (
	pushCommands words.List = "push send-pack"
	// localPackers are the subcommands whose packs stay on this machine. The pack of any other is scanned.
	localPackers words.List = "clone fetch pull bundle archive upload-pack daemon http-backend"
)

// packsForRemote reports whether a command packs commits for the git subcommand parent to send away.
func packsForRemote(command *git.Command, parent string) bool {
	packsCommits := command.Has("--stdout") && (command.Has("--revs") || command.Has("--thin"))
	return command.Sub == "pack-objects" && packsCommits && !localPackers.Has(parent)
}

// scanAndPack runs the git pack-objects in argv, if the supervisor finds nothing in the commits that it is to pack.
func scanAndPack(argv []string, push *protocol.ScanPush, agents []*agent.Profile) (int, error) {
	revisions, err := io.ReadAll(os.Stdin)
	if err != nil {
		return 0, err
	}
	push.Sends, push.Has = parseRevisions(string(revisions))
	if err := requestScan(push, agents); err != nil {
		return 0, err
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(revisions), os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, _ := exit.Sys().(syscall.WaitStatus)
		return process.EventOf(status).Status, nil
	}
	return 0, err
}

// parseRevisions reads the input of git pack-objects --revs: the tips to send, and those that the remote has.
func parseRevisions(text string) (sends, has []string) {
	afterNot := false
	for line := range strings.Lines(text) {
		id, negated := strings.CutPrefix(strings.TrimSpace(line), "^")
		switch {
		case id == "--not":
			afterNot = !afterNot
		case id == "" || id[0] == '-':
		case negated != afterNot:
			has = append(has, id)
		default:
			sends = append(sends, id)
		}
	}
	return sends, has
}

// requestScan has the supervisor scan a push, and returns why it must not go.
func requestScan(push *protocol.ScanPush, agents []*agent.Profile) error {
	isNew := func(id string) bool { return !slices.Contains(push.Has, id) }
	if !slices.ContainsFunc(push.Sends, isNew) {
		return nil
	}
	address := protocol.OwnAddress()
	if address.Socket == protocol.NoSocket {
		return protocol.Unreachable("the push was stopped: it cannot be scanned", agents)
	}
	if conn := address.Dial(); conn != nil {
		defer conn.Close()
		push.Token, push.Env = address.Token, os.Environ()
		push.Dir, _ = syscall.Getwd()
		conn.Tell(push)
		answer, _ := conn.Receive()
		switch m := answer.(type) {
		case *protocol.Exited:
			return nil
		case *protocol.Failure:
			return m
		}
	}
	return errors.New("the push was stopped: the supervisor that scans it does not answer\n" +
		"push again, in a new command")
}
