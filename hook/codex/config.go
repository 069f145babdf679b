package codex

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/tomledit"
)

// guard adds two things to config.toml:
//
//   - the trust in its hooks, as Codex itself writes it after asking;
//   - its state and its shims as writable roots. guard exec runs inside Codex's sandbox, and needs them for approvals
//     and for undo. It hides them from the command.

// config is the part of config.toml that guard reads.
type config struct {
	Features struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
	// FallbackNames are the instruction files that count in a directory without an AGENTS.md.
	FallbackNames []string `toml:"project_doc_fallback_filenames"`
	// DefaultPermissions names a permission profile, which takes the place of Sandbox.
	DefaultPermissions string `toml:"default_permissions"`
	Sandbox            struct {
		WritableRoots []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
	Environment struct {
		Set map[string]string `toml:"set"`
	} `toml:"shell_environment_policy"`
}

// readConfig returns the settings in a file. Codex does not start with one that it cannot read.
func readConfig(file string) (c config) {
	data, _ := install.ReadFile(file)
	_ = tomledit.Decode(file, data, &c)
	return c
}

const (
	sandboxTable = "sandbox_workspace_write"
	rootsKey     = "writable_roots"
	// placeholder stands for a file that is missing or empty, so that what guard adds has a line to follow.
	placeholder = "# Codex's settings\n"
)

// openConfig returns config.toml, and the groups of hooks, as the plan has them.
func openConfig(p *install.Plan) (f *install.File, c config, groups map[string][]install.Group, err error) {
	hooks, err := p.File(userFile(p.Dirs, hooksName))
	if err != nil {
		return nil, c, nil, err
	}
	if f, err = p.File(userFile(p.Dirs, configName)); err != nil {
		return nil, c, nil, err
	}
	if groups, err = hookFile(p.Dirs).Groups(hooks.New); err == nil {
		err = tomledit.Decode(f.Path, f.New, &c)
	}
	if err != nil {
		err = install.Unreadable(err)
	}
	return f, c, groups, err
}

func addToConfig(p *install.Plan, t install.Target) error {
	f, c, groups, err := openConfig(p)
	if err != nil {
		return err
	}
	d := tomledit.New(f.New)
	if f.Receipt == nil {
		f.Receipt = &install.Receipt{Created: f.New == nil, Empty: map[string]string{}}
		for _, path := range [...][]string{{sandboxTable}, {sandboxTable, rootsKey}} {
			if d.Has(path...) {
				f.Receipt.Empty[strings.Join(path, ".")] = ""
			}
		}
	}
	if len(f.New) == 0 {
		d = tomledit.New([]byte(placeholder))
	}
	for _, root := range writableRoots(p.Dirs) {
		if !t.StaticOnly && c.DefaultPermissions == "" && !slices.Contains(c.Sandbox.WritableRoots, root) {
			d.AddItem([]string{sandboxTable, rootsKey}, root)
			f.Receipt.Rules = append(f.Receipt.Rules, root)
		}
	}
	hooks := hookFile(p.Dirs)
	for _, event := range hooks.Events {
		i, j := hooks.Find(groups[event])
		if i < 0 {
			continue
		}
		state := statePath(p.Dirs, event, i, j)
		d.Remove(slices.Concat(state, []string{"enabled"})...) // The user has switched the hook off in Codex.
		hash := trustedHash(event, groups[event][i].Hooks[j])
		d.Set(slices.Concat(state, []string{"trusted_hash"}), tomledit.Quote(hash))
	}
	return saveConfig(f, d)
}

func writableRoots(dirs policy.Dirs) []string { return []string{dirs.Data, dirs.State} }

func saveConfig(f *install.File, d *tomledit.Document) error {
	if err := d.Err(); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	f.New = d.Bytes()
	return nil
}

func removeFromConfig(p *install.Plan) error {
	f, _, groups, err := openConfig(p)
	if err != nil || f.New == nil {
		return err
	}
	d, hooks := tomledit.New(f.New), hookFile(p.Dirs)
	for _, event := range hooks.Events {
		if i, j := hooks.Find(groups[event]); i >= 0 {
			removeTrust(d, p.Dirs, event, groups[event], i, j)
		}
	}
	r := install.Receipt{Rules: writableRoots(p.Dirs)} // for a file that was wired on another machine
	if f.Receipt != nil {
		r, f.Receipt = *f.Receipt, nil
	}
	roots := []string{sandboxTable, rootsKey}
	hadRoots := len(d.Items(roots...)) > 0
	for _, root := range r.Rules {
		d.RemoveItem(roots, root)
	}
	for _, path := range [...][]string{roots, {sandboxTable}} {
		if _, wasThere := r.Empty[strings.Join(path, ".")]; !wasThere && hadRoots && len(d.Items(roots...)) == 0 {
			d.Remove(path...)
		}
	}
	if err := saveConfig(f, d); err != nil || string(f.New) != placeholder {
		return err
	}
	f.New = []byte{}
	if r.Created {
		f.New = nil
	}
	return nil
}

// removeTrust removes the state of guard's hook, which is number j in group i. Codex knows a hook by its position,
// so the state of each that moves up moves with it. Otherwise Codex would skip the user's later hooks.
func removeTrust(d *tomledit.Document, dirs policy.Dirs, event string, groups []install.Group, i, j int) {
	state := statePath(dirs, event, i, j)
	d.Remove(slices.Concat(state, []string{"trusted_hash"})...)
	d.Remove(slices.Concat(state, []string{"enabled"})...)
	d.Remove(state...)
	move := func(group, hook, toGroup, toHook int) {
		to := statePath(dirs, event, toGroup, toHook)
		d.Rename(statePath(dirs, event, group, hook), to[len(to)-1])
	}
	for hook := j + 1; hook < len(groups[i].Hooks); hook++ {
		move(i, hook, i, hook-1)
	}
	for group := i + 1; group < len(groups) && len(groups[i].Hooks) == 1; group++ {
		for hook := range groups[group].Hooks {
			move(group, hook, group-1, hook)
		}
	}
}

// statePath returns the table in which Codex keeps the state of the hook at a position in hooks.json.
func statePath(dirs policy.Dirs, event string, group, hook int) []string {
	dir := dirs.AgentDir(&Profile)
	if os.Getenv(Profile.DirVariable) != "" { // Codex resolves the symlinks in that, and not in the home directory.
		dir, _ = fsys.Resolve(dir)
	}
	key := fmt.Sprintf("%s:%s:%d:%d", filepath.Join(dir, hooksName), snakeCase(event), group, hook)
	return []string{"hooks", "state", key}
}

// trustedHash returns what Codex compares a hook with: the hash of its settings as compact JSON, with sorted keys.
func trustedHash(event string, h install.Hook) string {
	var text bytes.Buffer
	const format = `{"event_name":%q,"hooks":[{"async":false,"command":%s,"onFailure":%q,"timeout":%d,"type":%q}]}`
	fmt.Fprintf(&text, format, snakeCase(event), hook.Quote(h.Command), h.OnFailure, int(h.Timeout), h.Type)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text.Bytes()))
}

func snakeCase(event string) string { return strings.Join(secret.Words(event), "_") }
