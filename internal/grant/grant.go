// Package grant decides what a command may have beyond the default sandbox, and who has to agree.
//
// The hook and the supervisor both ask [Planner.Need]: the hook to put the question to the user,
// and the supervisor again, with the real arguments, before it starts the command.
//
// The facts that a decision rests on come from elsewhere. Package programs describes each program,
// package envuse guesses who loads .env, and package toolcall vets the call of a tool.
package grant

import (
	"slices"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A Grant is what one command gets beyond the default. The zero value is nothing.
type Grant struct {
	Masked     bool     // .env files and secret variables appear, with placeholders
	Settings   bool     // package managers' rc files appear, without their tokens
	Registries bool     // the rc files keep their tokens for private registries
	Paths      []string // these files and directories appear as they really are
	Vars       []string // these variables have their real values
	Tools      []string // the credential files of these tools appear as they really are
	Unconfined bool     // the command runs outside the sandbox

	// WithoutSecrets makes a secret file fail to open, where the open would stop the call or need the user's consent.
	WithoutSecrets bool
}

// Exposes reports whether the command could see a real secret.
func (g Grant) Exposes() bool {
	return g.Unconfined || g.Registries || len(g.Paths)+len(g.Vars)+len(g.Tools) > 0
}

// Empty reports whether the grant gives nothing.
func (g Grant) Empty() bool { return !g.Exposes() && !g.Masked && !g.Settings && !g.WithoutSecrets }

// Plus returns what either grant gives. Its lists are sorted and have no repeats.
func (g Grant) Plus(h Grant) Grant {
	return Grant{
		Masked:     g.Masked || h.Masked,
		Settings:   g.Settings || h.Settings,
		Registries: g.Registries || h.Registries,
		Paths:      union(g.Paths, h.Paths),
		Vars:       union(g.Vars, h.Vars),
		Tools:      union(g.Tools, h.Tools),
		Unconfined: g.Unconfined || h.Unconfined,

		WithoutSecrets: g.WithoutSecrets || h.WithoutSecrets,
	}
}

// Includes reports whether g already gives all that h does.
func (g Grant) Includes(h Grant) bool {
	showsSettings := g.Settings || g.Masked // The masked view has the rc files too.
	switch {
	case g.Unconfined:
		return true
	case h.WithoutSecrets && !g.WithoutSecrets:
		return false
	case h.Unconfined, h.Masked && !g.Masked, h.Settings && !showsSettings, h.Registries && !g.Registries:
		return false
	}
	return isSubset(h.Paths, g.Paths) && isSubset(h.Vars, g.Vars) && isSubset(h.Tools, g.Tools)
}

// Opens reports whether the grant shows a protected path as it really is. guard's state is never shown.
func (g Grant) Opens(m policy.Match) bool {
	if m.Kind == policy.State {
		return false
	}
	if m.ReadByBuilds || g.namesOwner(m) {
		return true
	}
	// Naming a directory opens the secrets in it. A read-only file has to be named itself,
	// or "--with /" would let a command change guard's own settings.
	return slices.ContainsFunc(g.Paths, func(path string) bool {
		return path == m.Path || m.Kind != policy.ReadOnly && fsys.Within(m.Path, path)
	})
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func isSubset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}
