package claude

import (
	"errors"
	"slices"

	"github.com/tailscale/hujson"

	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
)

// settingsFile returns the file that holds guard's wiring for a target.
func settingsFile(dirs policy.Dirs, t install.Target) string {
	if t.Project != "" {
		return LocalFile(t.Project)
	}
	return UserFile(dirs)
}

// Install plans to wire guard into the client's settings. It fails for a client that is too old.
func (Agent) Install(p *install.Plan, t install.Target) error {
	if err := CheckVersion(InstalledVersion()); err != nil {
		return err
	}
	path := settingsFile(p.Dirs, t)
	w, err := NewWiring(p.Dirs, t.StaticOnly, t.Protected).WithPrefix(path, p.Dirs.Data, t.MCP)
	if err != nil {
		return err
	}
	if w.ShellPrefix != "" {
		p.Links = append(p.Links, install.Link{Path: w.ShellPrefix, Target: w.Program})
	}
	return Install(p, path, w)
}

// Uninstall plans to take guard out of the client's settings.
func (Agent) Uninstall(p *install.Plan, t install.Target) error {
	if t.MCP {
		return UninstallPrefix(p, settingsFile(p.Dirs, t))
	}
	return Uninstall(p, settingsFile(p.Dirs, t))
}

// Install plans to leave w, and no other wiring of guard's, in the file at path.
func Install(p *install.Plan, path string, w Wiring) error {
	f, err := p.File(path)
	if err != nil {
		return err
	}
	if old, err := decode(path, f.New); err == nil && len(old.Missing(w)) == 0 && old.guardsPrefix() == w.ShellPrefix {
		return nil
	}
	if err := Uninstall(p, path); err != nil {
		return err
	}
	clean, _ := decode(path, f.New) // Uninstall has decoded it.
	return f.AddJSON(containers(), func(d *jsonedit.Document) (err error) {
		for _, event := range events {
			group := HookGroup{Matcher: event.matcher, Hooks: []Hook{w.hook()}}
			err = errors.Join(err, jsonedit.Append(d, []string{"hooks", event.name}, group))
		}
		for _, rule := range w.rules() {
			if !clean.has(rule) {
				err = errors.Join(err, jsonedit.Append(d, rule.list.path(), rule.text))
				f.Receipt.Rules = append(f.Receipt.Rules, rule.text)
			}
		}
		addPrefix(d, w.ShellPrefix)
		f.Receipt.Own = clean.among(f.Receipt.Rules)
		return err
	})
}

// among returns, for each list, those of the texts that it has.
func (s Settings) among(texts []string) map[string][]string {
	found := map[string][]string{}
	for _, l := range lists {
		for _, text := range texts {
			if s.has(rule{l, text}) {
				found[string(l)] = append(found[string(l)], text)
			}
		}
	}
	return found
}

func containers() (paths install.Containers) {
	for _, l := range lists {
		paths = append(paths, l.path())
	}
	for _, event := range events {
		paths = append(paths, []string{"hooks", event.name})
	}
	outer := install.Containers{{"sandbox", "filesystem"}, {"sandbox"}, {"permissions"}, {"hooks"}, {"env"}}
	return append(paths, outer...)
}

// Uninstall plans to take guard's wiring out of the file at path.
func Uninstall(p *install.Plan, path string) error {
	f, err := p.File(path)
	if err != nil {
		return err
	}
	settings, err := decode(path, f.New)
	if err != nil {
		return install.Unreadable(err)
	}
	f.KeepDir = true
	r := f.Receipt
	if r == nil {
		w, wired := settings.Wiring(p.Dirs.Self)
		if !wired {
			return nil
		}
		r = settings.guessReceipt(p.Dirs, w)
	}
	return f.RemoveJSON(containers(), func(d *jsonedit.Document) {
		removePrefix(d)
		for _, event := range events {
			install.RemoveHooks(d, event.name, func(h Hook) bool {
				_, ours := h.wiring(p.Dirs.Self)
				return ours
			})
		}
		for _, l := range lists {
			jsonedit.RemoveFrom(d.Get(l.path()...), func(v *hujson.Value) bool {
				text, _ := v.Value.(hujson.Literal)
				return slices.Contains(r.Rules, text.String()) && !slices.Contains(r.Own[string(l)], text.String())
			})
		}
	})
}

// guessReceipt stands in for the receipt of wiring that was installed on another machine, in settings that are shared.
func (s Settings) guessReceipt(dirs policy.Dirs, w Wiring) *install.Receipt {
	r := new(install.Receipt)
	w.AllowWrite = NewWiring(dirs, w.StaticOnly, nil).AllowWrite
	for _, rule := range w.rules() {
		r.Rules = append(r.Rules, rule.text)
	}
	r.Own = s.among(r.Rules)
	for l, texts := range r.Own {
		isGuards := func(text string) bool { return slices.Contains(w.rules(), rule{list(l), text}) }
		r.Own[l] = slices.DeleteFunc(texts, isGuards)
	}
	return r
}
