package install

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/jsonedit"
	"guard/internal/shell"
)

// StaticOnlyFlag is the flag of guard hook for [Target.StaticOnly].
const StaticOnlyFlag = "--static-only"

// HookTimeout is how many seconds an agent gives guard hook.
const HookTimeout = 10

// HookArgs returns the arguments with which an agent other than the default one calls guard.
func HookArgs(a *agent.Profile, staticOnly bool) []string {
	args := []string{"hook", "--agent", a.Program}
	if staticOnly {
		args = append(args, StaticOnlyFlag)
	}
	return args
}

// HookCommand returns the shell command that calls the guard at program with [HookArgs].
func HookCommand(program string, a *agent.Profile, staticOnly bool) string {
	return shell.Quote(program) + " " + strings.Join(HookArgs(a, staticOnly), " ")
}

// A Hook is a command that an agent has a shell run for an event.
type Hook struct {
	Name      string  `json:"name,omitempty"`
	Type      string  `json:"type"`
	Command   string  `json:"command"`
	Timeout   float64 `json:"timeout"`
	OnFailure string  `json:"onFailure,omitempty"`
}

// Guard returns the guard that a hook calls for an agent, wherever that guard lives, or "" for any other hook.
func (h Hook) Guard(a *agent.Profile) (program string, staticOnly bool) {
	commands := shell.Analyze(h.Command, shell.Options{}).Commands
	if len(commands) == 0 {
		return "", false
	}
	argv, want := shell.Texts(commands[0].Args), HookArgs(a, false)
	if len(argv) <= len(want) || !slices.Equal(argv[1:1+len(want)], want) {
		return "", false
	}
	return argv[0], slices.Contains(argv, StaticOnlyFlag)
}

// A Group is the hooks that run for the tools that Matcher names, or for all.
type Group struct {
	Matcher    string `json:"matcher,omitempty"`
	Sequential bool   `json:"sequential,omitempty"`
	Hooks      []Hook `json:"hooks"`
}

// A HookFile is a JSON file with hooks in the layout of [RemoveHooks].
type HookFile struct {
	Agent    *agent.Profile
	Path     string
	Events   []string // those that guard answers
	Comments bool     // the agent allows comments in the file
}

// Groups returns the groups that a file's content has for each of guard's events.
func (h HookFile) Groups(data []byte) (map[string][]Group, error) {
	if h.Comments {
		data = jsonedit.WithoutComments(data)
	}
	var file struct {
		Hooks map[string]json.RawMessage `json:"hooks"` // Other members than guard's events may have any form.
	}
	if err := jsonedit.Decode(h.Agent.Title, h.Path, data, &file); err != nil {
		return nil, err
	}
	all := map[string][]Group{}
	for _, event := range h.Events {
		var groups []Group
		if jsonedit.Decode(h.Agent.Title, h.Path, file.Hooks[event], &groups) != nil {
			return nil, errors.New(h.Path + ": hooks." + event + " is not a list of groups of hooks")
		}
		all[event] = groups
	}
	return all, nil
}

// Guard returns the guard that the file on disk calls, or "".
func (h HookFile) Guard() (program string, staticOnly bool, err error) {
	data, err := ReadFile(h.Path)
	if err != nil {
		return "", false, err
	}
	all, err := h.Groups(data)
	for _, event := range h.Events {
		if group, hook := h.Find(all[event]); group >= 0 {
			program, staticOnly = all[event][group].Hooks[hook].Guard(h.Agent)
			break
		}
	}
	return program, staticOnly, err
}

// Find returns the positions of guard's group among groups, and of its hook in that group, or -1 for both.
func (h HookFile) Find(groups []Group) (group, hook int) {
	for i, g := range groups {
		if j := slices.IndexFunc(g.Hooks, h.isGuards); j >= 0 {
			return i, j
		}
	}
	return -1, -1
}

func (h HookFile) isGuards(hook Hook) bool {
	program, _ := hook.Guard(h.Agent)
	return program != ""
}

// Has reports whether the plan leaves, for each event, the group that want returns.
// The time-out may differ, since that is the user's to change.
func (h HookFile) Has(p *Plan, want func(event string) Group) bool {
	f, err := p.File(h.Path)
	if err != nil {
		return false
	}
	all, _ := h.Groups(f.New) // Without groups, the first event lacks its hook.
	return !slices.ContainsFunc(h.Events, func(event string) bool {
		i, j := h.Find(all[event])
		if i < 0 {
			return true
		}
		group, wanted := all[event][i], want(event)
		hook := group.Hooks[j]
		hook.Timeout = wanted.Hooks[0].Timeout
		return hook != wanted.Hooks[0] || group.Matcher != wanted.Matcher || group.Sequential != wanted.Sequential
	})
}

// Install plans to leave, for each event, the group that want returns, and no other hook of guard's.
func (h HookFile) Install(p *Plan, want func(event string) Group) error {
	if h.Has(p, want) {
		return nil
	}
	if err := h.Uninstall(p); err != nil {
		return err
	}
	f, _ := p.File(h.Path) // Uninstall has read it.
	return f.AddJSON(h.containers(), func(d *jsonedit.Document) (err error) {
		for _, event := range h.Events {
			err = errors.Join(err, jsonedit.Append(d, []string{"hooks", event}, want(event)))
		}
		return err
	})
}

// Uninstall plans to take guard's hooks out.
func (h HookFile) Uninstall(p *Plan) error {
	f, err := p.File(h.Path)
	if err != nil {
		return err
	}
	if _, err := h.Groups(f.New); err != nil {
		return Unreadable(err)
	}
	return f.RemoveJSON(h.containers(), func(d *jsonedit.Document) {
		for _, event := range h.Events {
			RemoveHooks(d, event, h.isGuards)
		}
	})
}

func (h HookFile) containers() (paths Containers) {
	for _, event := range h.Events {
		paths = append(paths, []string{"hooks", event})
	}
	return append(paths, []string{"hooks"})
}
