package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/agent"
	"guard/internal/announce"
	"guard/internal/cmdline"
	"guard/internal/config"
	"guard/internal/discover"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/term"
	"guard/internal/undo"
)

const undoUsage = `Usage: guard undo [--dry-run] [--to DIR] [ID] [PATH...]
       guard undo --list [--json] [PATH]
       guard undo --drop ID...
       guard undo --drop --all

Brings back the files that a command or an edit removed, replaced, overwrote or moved.
Without an ID it takes the latest such call that ran in this project, or reached below this directory.
With PATHs it brings back only those, from the latest call that destroyed any of them.
What it replaces is kept in turn, so that can be undone too. New files stay.

    --dry-run    change nothing; show what would come back, with a diff for text files
    --to DIR     write the kept files into DIR, and leave the present ones alone
    --list       list the calls, newest first
    --json       with --list: print one JSON object for each call
    --drop       remove what was kept of some calls, to free the space
    --all        with --drop: of every call

Examples:
    guard undo
    guard undo --list src/app.js
    guard undo --dry-run mf3k9x2a src
    guard undo --to /tmp/before
`

// An undoRun is one run of guard undo.
type undoRun struct {
	cmdline.Undo
	engine  *engine.Engine
	store   *undo.Store
	options undo.Options
	dir     string // the working directory, without symlinks; it may have been deleted
}

func runUndo(args []string) error {
	parsed, err := cmdline.ParseUndo(args)
	if err != nil {
		return usageError(err.Error())
	} else if parsed.Help {
		return flag.ErrHelp
	}
	u := &undoRun{Undo: parsed}
	if err := u.load(); err != nil {
		return err
	}
	switch {
	case u.List:
		err = u.list()
	case u.Drop:
		err = u.drop()
	default:
		err = u.restore()
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w\nwhat guard keeps is unreadable in its sandbox: run guard undo in another terminal", err)
	}
	return err
}

// load reads the settings. The working directory may be among what has to come back.
func (u *undoRun) load() error {
	dir, err := workingDirectory()
	if err != nil {
		dir = os.Getenv("PWD")
		if !filepath.IsAbs(dir) {
			return err
		}
	}
	u.dir, _ = fsys.Resolve(dir)
	existing := u.dir
	for !fsys.IsDir(existing) {
		existing = filepath.Dir(existing)
	}
	options, err := engineOptions(existing)
	if err != nil {
		return err
	}
	if u.engine, err = engine.New(options); err != nil {
		return err
	}
	u.store, u.options = u.engine.UndoStore(), u.engine.UndoOptions("")
	if existing != u.dir {
		u.options.Dir = u.dir
		if !fsys.IsDir(filepath.Join(u.options.Project, ".git")) {
			u.options.Project = u.dir
		}
	}
	// An agent whose project has been removed moves its shell elsewhere, and the project is what has to come back.
	if dirs := agent.SessionDirs(os.Getenv); len(dirs) > 0 && filepath.IsAbs(dirs[0]) && !fsys.IsDir(dirs[0]) {
		u.options.Project, _ = fsys.Resolve(dirs[0])
	}
	return nil
}

// path returns an operand as the store spells it: absolute, with no symlink before its last element.
func (u *undoRun) path(operand string) string {
	path := filepath.Clean(fsys.Abs(operand, u.engine.Policy.Home, u.dir))
	dir, _ := fsys.Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

func (u *undoRun) short(path string) string {
	home, _ := fsys.Resolve(u.engine.Policy.Home)
	return undo.Short(path, u.dir, home)
}

const seeList = "guard undo --list shows what is kept"

// call returns the call with an ID.
func (u *undoRun) call(id string) (*undo.Call, error) {
	c, err := u.store.Call(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("nothing is kept of a call %s\n%s", term.Safe(id), seeList)
	}
	return c, err
}

// choose returns the call that the operands mean, and their paths.
func (u *undoRun) choose() (call *undo.Call, paths []string, err error) {
	operands := u.Operands
	if len(operands) > 0 {
		if call, err = u.store.Call(operands[0]); err == nil {
			operands = operands[1:]
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	for _, operand := range operands {
		paths = append(paths, u.path(operand))
	}
	if call != nil {
		if i := slices.IndexFunc(paths, func(path string) bool { return !call.Reached(path) }); i >= 0 {
			return nil, nil, fmt.Errorf("call %s destroyed nothing at %s\n%s", call.ID, u.short(paths[i]), seeList)
		}
		return call, paths, nil
	}
	call, err = u.latest(paths)
	return call, paths, err
}

// latest returns the latest call that destroyed one of paths or, without any, something here.
func (u *undoRun) latest(paths []string) (*undo.Call, error) {
	calls, err := u.store.Calls()
	if err != nil {
		return nil, err
	}
	// Calls are listed by when they first destroyed something. For a server in the background, that can be after
	// a later call, which is the one that the user means.
	var latest *undo.Call
	for c := range calls {
		if latest != nil && (len(paths) > 0 || c.Time().Before(latest.Started())) {
			break
		}
		isLater := latest == nil || c.Started().After(latest.Started())
		if isLater && !c.Interrupted() && u.shows(c, paths) {
			latest = c
		}
	}
	switch {
	case latest != nil:
		return latest, nil
	case len(paths) > 0 && undo.IsID(u.Operands[0]):
		return nil, fmt.Errorf("nothing is kept of a call or a path %s\n%s", u.Operands[0], seeList)
	case len(paths) > 0:
		return nil, fmt.Errorf("nothing is kept of %s\n%s", u.short(paths[0]), seeList)
	case !u.store.Enabled:
		return nil, fmt.Errorf("undo is switched off\nremove enabled = false from [undo] in %s",
			config.UserFile(u.engine.Config.Dirs))
	}
	return nil, errors.New("nothing to undo: no call has destroyed anything here\n" +
		"to look elsewhere: guard undo --list /")
}

// shows reports whether a call destroyed one of paths or, without any, whether it destroyed something here.
func (u *undoRun) shows(c *undo.Call, paths []string) bool {
	if len(paths) > 0 {
		return slices.ContainsFunc(paths, c.Reached) && !c.Summary().Empty()
	}
	if !c.Concerns(u.options.Project, u.dir) {
		return false
	}
	s := c.Summary()
	return !s.Empty() && !s.Routine
}

func (u *undoRun) drop() error {
	if u.All {
		n, err := u.store.DropAll()
		if err == nil {
			fmt.Printf("Dropped what was kept of %s.\n", undo.Count(n, "call"))
		}
		return err
	}
	for _, id := range u.Operands {
		c, err := u.call(id)
		if err != nil {
			return err
		}
		s := c.Summary()
		if err := c.Drop(); err != nil {
			return err
		}
		fmt.Printf("Dropped %s: %s, %s.\n", id, undo.Count(s.Files, "file"), undo.FormatSize(s.Size))
	}
	return nil
}

func (u *undoRun) restore() error {
	call, paths, err := u.choose()
	if err != nil {
		return err
	}
	r := &undo.Restorer{Store: u.store, Options: u.options, Paths: paths, Confined: u.Confined}
	r.WriteSecret, r.Progress = u.writeSecret, progress()
	r.Options.Command = func() string { return "guard undo " + call.ID }
	r.Options.Protected = func() []policy.Match {
		matches := u.options.Protected()
		for _, path := range u.ReadOnly {
			matches = append(matches, policy.Match{Kind: policy.ReadOnly, Path: path})
		}
		return matches
	}
	if u.To != "" {
		r.To, _ = fsys.Resolve(fsys.Abs(u.To, u.engine.Policy.Home, u.dir))
	}
	if u.DryRun {
		return u.preview(r, call)
	}
	result, err := r.Restore(call)
	if err != nil {
		return err
	}
	return u.printResult(call, result)
}

// writeSecret writes a secret file so that no running command sees it, and every later one has it masked.
func (u *undoRun) writeSecret(path string, content []byte, perm fs.FileMode) error {
	board := announce.Board{State: u.engine.Policy.State}
	writer, err := board.Writing()
	if err != nil {
		return err
	}
	defer writer.Close()
	for _, project := range u.engine.Scope().Projects {
		discover.Remember(u.engine.Policy, project, filepath.Dir(path))
	}
	return writer.Write(announce.File{Name: path, Target: path, Content: content, Perm: perm, Secret: true})
}

// progress returns a function that shows how far a restore has got, once that has taken a second.
func progress() func(done, total int) {
	every, format := 5*time.Second, "guard: %d of %d paths done\n"
	if isTerminal(os.Stderr) {
		every, format = 200*time.Millisecond, "\x1b[Kguard: %d of %d paths done\r"
	}
	next, shown := time.Now().Add(time.Second), false
	return func(done, total int) {
		if now := time.Now(); now.After(next) {
			next, shown = now.Add(every), true
			fmt.Fprintf(os.Stderr, format, done, total)
		}
		if done == total-1 && shown && isTerminal(os.Stderr) {
			fmt.Fprint(os.Stderr, "\x1b[K")
		}
	}
}

// maxListed is how many paths a restore names, of each kind.
const maxListed = 10

func (u *undoRun) printResult(call *undo.Call, result undo.Result) error {
	what := undo.Count(len(result.Paths), "file")
	if len(result.Paths) == 0 {
		what = undo.Count(result.Dirs, "folder")
	}
	switch {
	case len(result.Paths)+result.Dirs > 0:
		fmt.Printf("Brought back %s from %s:\n", what, describeCall(call))
	case len(result.Failures) > 0:
	case result.InPlace == 0 && u.To != "":
		fmt.Printf("Call %s only moved files, so there is nothing to write.\n", call.ID)
	default:
		fmt.Printf("Everything is already as it was before %s.\nFor earlier calls: guard undo --list\n",
			describeCall(call))
	}
	for _, path := range result.Paths[:min(len(result.Paths), maxListed)] {
		fmt.Println("    " + u.short(path))
	}
	if more := len(result.Paths) - maxListed; more > 0 {
		fmt.Printf("    and %d more\n", more)
	}
	for _, path := range result.Aside {
		fmt.Printf("A directory that was in the way is now %s.\n", u.short(path))
	}
	for _, dir := range result.MovedOn {
		fmt.Printf("The branches and the index in %s stay as they are, because git has moved them since.\n"+
			"To take them back too: guard undo %s %s\n", u.short(dir), call.ID, term.Safe(shell.Quote(dir)))
	}
	if result.Replaced != "" {
		fmt.Printf("What this replaced is kept. To take it back: guard undo %s\n", result.Replaced)
	}
	if len(result.Failures) == 0 {
		return nil
	}
	lines := []string{"could not bring back " + undo.Count(len(result.Failures), "path")}
	for _, f := range result.Failures[:min(len(result.Failures), maxListed)] {
		lines = append(lines, fmt.Sprintf("%s: %v", u.short(f.Path), f.Err))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// describeCall returns a call's ID and the start of its command.
func describeCall(c *undo.Call) string { return fmt.Sprintf("%s (%s)", c.ID, shortCommand(c)) }

func shortCommand(c *undo.Call) string {
	const longest = 60
	command := []rune(strings.Join(strings.Fields(c.Command), " "))
	if len(command) > longest {
		command = append(command[:longest-3], []rune("...")...)
	}
	return term.Safe(string(command))
}
