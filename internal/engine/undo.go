package engine

import (
	"cmp"
	"path/filepath"
	"time"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/undo"
)

// An agent's own file tools run outside any sandbox, and so do its commands with --static-only.
// For those, the hook has to keep what they may destroy. For any other command, its supervisor does.

// A destroyer is an [Action] that can destroy files where no supervisor keeps them.
type destroyer interface {
	// keep copies those files. It is called once nothing has denied the action.
	keep(e *Engine, d *Decision)
}

// UndoStore returns the store in which destroyed files are kept.
func (e *Engine) UndoStore() *undo.Store { return undo.NewStore(e.options.Dirs.State, e.Config.Undo) }

// UndoOptions describe a call that starts now in the engine's directory.
func (e *Engine) UndoOptions(command string) undo.Options {
	dir, _ := fsys.Resolve(e.options.Dir)
	project, _ := fsys.Resolve(e.options.Project)
	if !fsys.Within(dir, project) {
		project = dir
	}
	tempDir, _ := e.options.LookupEnv("TMPDIR")
	return undo.Options{
		Policy:  e.Policy,
		Project: cmp.Or(git.WorkTree(project), project),
		Dir:     dir,
		Session: e.Planner.Session,
		TempDir: tempDir,
		Started: time.Now(),
		Command: func() string { return e.Redact(command) },
		Protected: func() []policy.Match {
			files, _ := e.SecretFiles() // If the search fails, names and content still tell a secret file.
			return append(e.Policy.Existing(), files...)
		},
	}
}

func (a Write) keep(e *Engine, _ *Decision) {
	path, _ := fsys.Resolve(e.Abs(a.Path))
	o := e.UndoOptions("")
	o.Command = func() string { return "edit " + secret.Mask(filepath.Base(path)) }
	// The static check has denied a write to a protected file, so searching the project for them would only cost time.
	o.Protected = func() []policy.Match { return nil }
	r := e.UndoStore().Record(o)
	r.KeepEdited(path)
	r.Leave("")
}

func (a Shell) keep(e *Engine, d *Decision) {
	if !undo.OnlyReads(d.Script) && a.keptByHook(e) {
		r := e.UndoStore().Record(e.UndoOptions(a.Command))
		r.Snapshot(d.Script, e.options.Git)
		r.Leave(a.Owner)
	}
}

func (a Shell) keptByHook(e *Engine) bool {
	return e.options.StaticOnly || a.InAgentSandbox != nil && a.InAgentSandbox()
}

// forecast returns the function with which the rules learn what guard will keep of a script's victims.
func (a Shell) forecast(e *Engine, script *shell.Script) rules.Forecast {
	if !e.Config.Undo.Enabled {
		return nil
	}
	var f *undo.Forecast
	return func(path string, uncommitted bool) (undo.Outlook, bool) {
		if f == nil {
			store := e.UndoStore()
			f = store.Forecast(e.UndoOptions(""), script, !a.keptByHook(e) && store.Observed())
		}
		return f.Of(path, uncommitted)
	}
}

// Finished says that the commands with this [Shell.Owner] have ended. The engine drops the copies that they left
// unchanged, and puts what the agent has to be told into [Decision.Notices].
type Finished struct{ Owner string }

// Pending reports whether the action has anything to do, which can be asked without reading the settings.
func (a Finished) Pending(dirs policy.Dirs) bool {
	return undo.NewStore(dirs.State, undo.Settings{}).HasPending(a.Owner)
}

func (a Finished) decide(e *Engine, d *Decision) error { //nolint:unparam // The signature is that of Action.
	d.Notices = e.UndoStore().Settle(a.Owner, e.UndoOptions(""))
	return nil
}
