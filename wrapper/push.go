package wrapper

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"guard/internal/agent"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/ipc"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/words"
)

// answerPush scans a push for a git in the box parent. send.go is the other side.
func (s *supervisor) answerPush(conn *ipc.Conn, m ipc.Message, parent *box) {
	s.alive.Add(1)
	defer s.alive.Done()
	dir := m.Text(1)
	env := s.withoutSecrets(m.List(2))
	if parent.callerPath != "" { // The https transport's variables may hold its credential.
		const places words.List = "GIT_DIR GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_SSL_NO_VERIFY GIT_SSL_CAINFO"
		env = with(s.env, slices.DeleteFunc(env, func(pair string) bool { return !places.Has(nameOf(pair)) })...)
		env = with(env, "PATH="+parent.callerPath)
	}
	env = with(without(env, supervisorVariable), "GIT_EXEC_PATH="+getenv(m.List(2), "GIT_EXEC_PATH"), gitVariable+"=fetch")
	repo := scan.Repository{Top: cmp.Or(git.WorkTree(dir), dir), Git: s.streamingGit(dir, env)}
	if err := s.vetPush(repo, scan.Push{Sends: m.List(3), Has: m.List(4)}, m.Text(5), m.Text(6)); err != nil {
		tellFailure(conn, err)
	} else {
		tell(conn, exited, "0")
	}
}

func (s *supervisor) vetPush(repo scan.Repository, push scan.Push, verb, remote string) error {
	inRepository := s.engine.Options()
	inRepository.Dir = repo.Top
	e, err := engine.New(inRepository)
	if err != nil {
		return err
	}
	if e.Checker.Lifted(rules.SecretPush) {
		return nil
	}
	options, err := e.ScanOptions()
	if err != nil {
		return err
	}
	options.Known = s.currentRedactor()
	found, err := scan.New(options).Commits(repo, push)

	// git knows that the remote has a commit only if it has one of the remote's tips that leads to it,
	// and not after someone else has pushed. Nor can a tracking branch be believed: the remote's URL may have changed.
	fetched := len(found) > 0 && repo.Fetched(push)
	if fetched && (verb == "push" || verb == "send-pack") {
		if tips := repo.Branches(remote); len(tips) > 0 {
			push.Has, fetched = append(push.Has, tips...), false
			found, err = scan.New(options).Commits(repo, push)
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("the push was stopped, because it could not be scanned: %w\nfix that and push again, or ask the user to push in another terminal", err)
	case len(found) == 0:
		return nil
	}
	// Neither a log nor a description that cannot be written changes the verdict.
	_ = consent.FindingStore(s.policy.Dirs).Stopped(scan.Described(found[:min(len(found), scan.MostShown)]))
	e.Log(agent.SessionID(s.agents, os.Getenv), "git push", rules.Result{
		Verdict: rules.Deny,
		Rule:    rules.SecretPush,
		Reason:  "the push held " + scan.Count(len(found), "finding"),
		Match:   found[0].String(),
	})
	return &Failure{1, stoppedPush(found, fetched)}
}

func stoppedPush(found []scan.Finding, fetched bool) string {
	lines := []string{fmt.Sprintf("the push was stopped and the remote is unchanged: it holds what must not leave this machine [%s]", rules.SecretPush)}
	for _, f := range found[:min(len(found), scan.MostShown)] {
		lines = append(lines, f.String())
	}
	if more := len(found) - scan.MostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which guard scan --push lists", more))
	}
	if fetched {
		lines = append(lines, "if the remote already has these commits, run git fetch and push again")
	}
	lines = append(lines, scan.Advice(found)...)
	return strings.Join(append(lines, "for a false alarm, this asks the user, as a command of its own: "+scan.AllowCommand(found)), "\n")
}

// streamingGit runs git in default sandboxes, since a repository's settings can name programs.
func (s *supervisor) streamingGit(dir string, env []string) scan.Git {
	return func(input io.Reader, read func(io.Reader) error, args ...string) error {
		r := &request{program: s.tools.Programs["git"], argv: append([]string{"git"}, args...), env: env, dir: dir, umask: 0o022, files: map[int]int{}}
		var ends [3]*os.File
		for number := range ends {
			ours, theirs, err := pipe()
			if err != nil {
				r.close()
				return err
			}
			if number == 0 {
				ours, theirs = theirs, ours
			}
			ends[number], r.files[number] = os.NewFile(uintptr(ours), "git"), theirs
			defer ends[number].Close()
		}
		p, err := s.start(r, new(box))
		if r.close(); err != nil {
			return err
		}
		defer s.retire(p)
		go func() {
			if input != nil {
				_, _ = io.Copy(ends[0], input) // If git has stopped reading, its status says why.
			}
			ends[0].Close()
		}()
		said := make(chan string, 1)
		go func() {
			start, _ := io.ReadAll(io.LimitReader(ends[2], 4<<10))
			_, _ = io.Copy(io.Discard, ends[2])
			said <- string(start)
		}()
		err = read(ends[1])
		ends[1].Close()
		e := <-p.events
		for e.stopped { // It has no terminal to ask for a password on.
			_ = syscall.Kill(p.target, syscall.SIGKILL)
			e = <-p.events
		}
		if e.status != 0 {
			err = cmp.Or(err, scan.GitError(<-said, fmt.Errorf("exit status %d", e.status)))
		}
		return err
	}
}
