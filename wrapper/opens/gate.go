// Package opens answers a call's opens of protected files, where the back end shows them to the supervisor.
//
// Package atopen has the verdicts. This package gathers the facts for one, carries it out,
// and keeps the notes that the call's output ends with.
package opens

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"guard/internal/atopen"
	"guard/internal/dotenv"
	"guard/internal/envread"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/sandbox"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/wrapper/call"
	"guard/wrapper/process"
	"guard/wrapper/sandboxes"
)

// A Gate answers the opens of one call.
type Gate struct {
	// FollowMoves, unless nil, is called before an open of a file whose directory may have been moved.
	FollowMoves func()

	call      *call.Info
	sandboxes *sandboxes.Set
	family    *process.Family
	busy      *sync.WaitGroup
	mailbox   atopen.Mailbox
	started   time.Time
	project   func() string // the repository that the call runs in, or else its directory

	// These are set by SetShell, before the command starts.
	shellArgv []string
	line      grant.Line

	mu           sync.Mutex
	notes        []note
	added        []string // the texts from Add
	entitlements map[string]grant.Entitlement
	returned     bool          // the call is over, so further notes go to the mailbox
	stop         string        // the message of the stop, once there has been one
	stopped      chan struct{} // closed when the processes of a stopped call have gone

	// These are the notes and the stop that came before the call was over. Only the caller of Settle uses them.
	ending      []note
	endingAdded []string
	endingStop  string
}

// New returns the gate of a call. busy is kept from reaching zero while a stop is under way.
func New(c *call.Info, set *sandboxes.Set, family *process.Family, busy *sync.WaitGroup) *Gate {
	return &Gate{
		call: c, sandboxes: set, family: family, busy: busy,
		entitlements: map[string]grant.Entitlement{},
		mailbox:      atopen.OpenMailbox(c.Policy.State),
		started:      time.Now(),
		project:      sync.OnceValue(func() string { return cmp.Or(git.WorkTree(c.Dir), c.Dir) }),
		line:         grant.Line{Script: c.Script, Dir: c.Dir},
	}
}

// SetShell says that the call is an agent's command line, which a shell with the arguments argv is about to run.
// It returns an error if the line must not run, because the back end cannot show it a masked file that it reads.
func (g *Gate) SetShell(argv []string, line string) error {
	g.shellArgv, g.line.Text = argv, line
	g.dropRetriedStops()
	if g.call.Capabilities().SeesOpens || g.call.Approved {
		return nil
	}
	planner := g.sandboxes.Planner()
	reads := planner.SecretReads(g.line.Script, envread.Dropped)
	if len(reads) == 0 {
		return nil
	}
	file := planner.Name(reads[0].Path, g.call.Dir)
	return fmt.Errorf("%s holds secrets, and on this machine %s cannot be shown it masked, so nothing was run\n"+
		"this shows it masked, and can go into a pipe: guard env %s",
		file, reads[0].Command.Name, shell.QuotePath(file))
}

// Answer decides an open in the sandbox sb. If that stops the call, the opener is beyond running on when it returns.
func (g *Gate) Answer(sb *sandboxes.Sandbox, open sandbox.Open) sandbox.Answer {
	file := g.sandboxes.MatchOf(open.Path)
	if g.FollowMoves != nil && file.Kind == policy.Project && !g.sandboxes.HasSecret(file.Path) {
		g.FollowMoves()
	}
	if sb.KeepHidden[file.Path] { // The tool does without it, as ssh does without a key that its agent holds.
		return sandbox.Answer{}
	}
	c, chain := g.examine(sb, open, file)
	verdict := atopen.Decide(c)
	answer, content, possible := answerFor(verdict, open.Path)
	if possible {
		g.note(c, verdict, content)
		return answer
	}
	if file.Kind == policy.Project {
		g.stopCall(open.Thread, grant.Open{Path: file.Path, Chain: chain})
	}
	return sandbox.Answer{}
}

// examine returns the facts about an open, and the chain of processes that leads to it, without the agent's shell.
func (g *Gate) examine(sb *sandboxes.Sandbox, open sandbox.Open, file policy.Match) (atopen.Case, []grant.Process) {
	chain := atopen.Chain(open.Thread)
	isFile := func(path string) bool {
		real, _ := fsys.Resolve(path)
		return real == open.Path
	}
	c := atopen.Case{File: file, Writes: open.Writes, Opener: atopen.Identify(chain, isFile), Grant: sb.Grant}
	if g.call.Capabilities().SwapsFiles && c.Opener.Name == "turbo" && c.Opener.Reading == programs.Hashes {
		c.RejectsSwap = atopen.RejectsSwappedFiles(open.Thread)
		c.HasOwnCache = c.RejectsSwap && g.hasOwnCache(open.Thread, chain[0].Argv)
	}
	chain = slices.DeleteFunc(chain, func(p grant.Process) bool { return slices.Equal(p.Argv, g.shellArgv) })
	if file.Kind == policy.Project && !c.Opener.CameAcross() {
		fileOpen := grant.Open{Path: file.Path, Chain: chain}
		c.Entitlement = g.entitlement(fileOpen)
		c.IsHarmlessRead = file.Class.IsDotenv() &&
			(programs.Describers.Has(c.Opener.Name) || g.sandboxes.Planner().IsHarmlessRead(fileOpen, g.line))
	}
	return c, chain
}

// hasOwnCache reports whether the Turbo that a thread runs has the cache for the env files as they are now.
func (g *Gate) hasOwnCache(thread int, argv []string) bool {
	cache := g.sandboxes.TurboCache()
	return cache != "" && atopen.StartedWith(thread, sandboxes.TurboCacheVariable+"="+cache) &&
		!programs.HasFlag(argv, "--cache-dir")
}

// entitlement asks the planner once for each file and chain, since a server may open its .env for every request.
func (g *Gate) entitlement(open grant.Open) grant.Entitlement {
	key := fmt.Sprintf("%q", open)
	g.mu.Lock()
	defer g.mu.Unlock()
	entitlement, known := g.entitlements[key]
	if !known {
		entitlement = g.sandboxes.Planner().Entitled(open)
		g.entitlements[key] = entitlement
	}
	return entitlement
}

// answerFor returns the answer that carries out a verdict on the file at path, and the real content if it read that.
// There is none for a stop, nor for a view of a file that has gone or is too large.
func answerFor(verdict atopen.Verdict, path string) (answer sandbox.Answer, content string, possible bool) {
	switch verdict {
	case atopen.Refuse:
		return sandbox.Answer{Outcome: sandbox.Refused}, "", true
	case atopen.RealFile:
		if fsys.IsPipe(path) {
			return viewOf(path, func(content string) string { return content })
		}
		return sandbox.Answer{Outcome: sandbox.RealContent}, "", fsys.IsFile(path)
	case atopen.Fingerprint:
		return atopen.FingerprintAnswer(path), "", true
	case atopen.NoFile:
		return sandbox.Answer{Outcome: sandbox.Missing}, "", true
	case atopen.LoggedOut:
		return atopen.LoggedOutAnswer(path), "", true
	case atopen.MaskedView:
		return viewOf(path, dotenv.View)
	case atopen.MaskedText:
		return viewOf(path, func(content string) string {
			return dotenv.Mask(content, func(dotenv.Entry) string { return secret.Hidden })
		})
	case atopen.WithoutTokens:
		return viewOf(path, func(content string) string { return grant.RC(content, false) })
	case atopen.StopCall:
	}
	return sandbox.Answer{}, "", false
}

// viewOf is [answerFor] for a verdict that shows what view makes of the file's content.
func viewOf(path string, view func(content string) string) (answer sandbox.Answer, content string, possible bool) {
	content, err := readSecretFile(path)
	answer = sandbox.Answer{Outcome: sandbox.OtherContent, Content: view(content)}
	return answer, content, err == nil && len(content) <= fsys.MaxFile
}

// readSecretFile is [fsys.Read], but it waits for a password manager that serves the file through a named pipe,
// as the program that is opening the file would.
func readSecretFile(path string) (string, error) {
	if !fsys.IsPipe(path) {
		return fsys.Read(path)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer pipe.Close()
	content, err := io.ReadAll(io.LimitReader(pipe, fsys.MaxFile+1))
	return string(content), err
}
