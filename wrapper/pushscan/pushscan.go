// Package pushscan is the supervisor's side of a push: it scans the commits that a confined git is about to send.
// The confined side is push_client.go in package gitshim.
package pushscan

import (
	"cmp"
	"fmt"

	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/redact"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/words"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/gitshim"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// A Scanner gives the verdict on the pushes of one call.
type Scanner struct {
	Call      *call.Info
	Sandboxes *sandboxes.Set
	// Known returns the user's own secret values.
	Known func() *redact.Redactor
}

// Check returns why a push from the sandbox sender must not go, or nil.
func (s Scanner) Check(m *protocol.ScanPush, sender *sandboxes.Sandbox) error {
	repo := scan.Repository{
		Top: cmp.Or(git.WorkTree(m.Dir), m.Dir),
		Dir: m.Dir,
		Git: s.Sandboxes.Git(s.gitEnv(m, sender)),
	}
	inRepository := s.Call.Engine.Options()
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
	options.Known = s.Known()
	found, remoteMayHave, err := findings(options, repo, m)
	if err != nil {
		return fmt.Errorf("the push was stopped, because it could not be scanned: %w\n"+
			"fix that and push again, or ask the user to push in another terminal", err)
	}
	if len(found) == 0 {
		return nil
	}
	var advice []string
	if remoteMayHave {
		advice = append(advice, "if the remote already has these commits, run git fetch and push again")
	}
	return s.Call.ReportStopped(e, call.StoppedSend{
		Findings: found,
		Command:  "git push",
		Subject:  "the push",
		Headline: "the push was stopped and the remote is unchanged: it holds what must not leave this machine",
		ListsAll: "guard scan --push",
		Advice:   append(advice, scan.Advice(found)...),
	})
}

// gitEnv returns the variables for the git that reads the push's commits.
func (s Scanner) gitEnv(m *protocol.ScanPush, sender *sandboxes.Sandbox) []string {
	env := s.Call.WithoutSecrets(m.Env)
	if sender.HoldsToolCredential() { // The https transport's variables may hold its credential.
		const harmless words.List = "GIT_DIR GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_SSL_NO_VERIFY GIT_SSL_CAINFO"
		env = environ.With(s.Call.Env, environ.Select(env, harmless.Has)...)
		env = environ.With(env, "PATH="+sender.CallerPath)
	}
	return environ.With(environ.Without(env, protocol.Variable),
		"GIT_EXEC_PATH="+environ.Get(m.Env, "GIT_EXEC_PATH"),
		gitshim.ParentVariable+"=fetch", // This git only reads, so nothing that it packs is scanned in turn.
	)
}

// findings scans a push. remoteMayHave says that the commits were once fetched, and the remote could not be asked.
func findings(options scan.Options, repo scan.Repository, m *protocol.ScanPush) (
	found []scan.Finding, remoteMayHave bool, err error,
) {
	push := scan.Push{Sends: m.Sends, Has: m.Has}
	found, err = scan.New(options).Commits(repo, push)
	if len(found) == 0 || !repo.Fetched(push) {
		return found, false, err
	}
	// git knows that the remote has a commit only if it has one of the remote's tips that leads to it,
	// and not after someone else has pushed. Nor can a tracking branch be believed: the remote's URL may have changed.
	// So the remote is asked for its branches.
	var tips []string
	if m.Verb == "push" || m.Verb == "send-pack" {
		tips = repo.Branches(m.Remote)
	}
	if len(tips) == 0 {
		return found, true, err
	}
	push.Has = append(push.Has, tips...)
	found, err = scan.New(options).Commits(repo, push)
	return found, false, err
}
