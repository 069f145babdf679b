package claude

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
)

func isGuardsPrefix(prefix string) bool { return filepath.Base(prefix) == PrefixName }

// shellPrefix returns the prefix that the settings name, and whether they set the variable at all.
func (s Settings) shellPrefix() (prefix string, isSet bool) {
	if s.Env.ShellPrefix == nil {
		return "", false
	}
	return *s.Env.ShellPrefix, true
}

// guardsPrefix returns the prefix that the settings name if it is guard's, and otherwise "".
func (s Settings) guardsPrefix() string {
	if prefix, _ := s.shellPrefix(); isGuardsPrefix(prefix) {
		return prefix
	}
	return ""
}

// WithPrefix returns w with a shell prefix in dir, if wanted is true or the settings at path have guard's already.
// An upgrade is a plain guard install, which must not set the servers free.
func (w Wiring) WithPrefix(path, dir string, wanted bool) (Wiring, error) {
	settings, _ := Read(path) // [Install] reports a file that is broken.
	current, isSet := settings.shellPrefix()
	if !isSet {
		current = os.Getenv(prefixVariable)
	}
	switch isOurs := isGuardsPrefix(current); {
	case w.StaticOnly, !wanted && (!isSet || !isOurs):
		return w, nil
	case !isOurs && (isSet || current != ""):
		return w, fmt.Errorf("%s is set to %q, and Claude Code takes only one such program\n"+
			"remove it, or leave out --mcp and start each server's command with guard exec --mcp --",
			prefixVariable, current)
	}
	w.ShellPrefix = filepath.Join(dir, PrefixName)
	return w, nil
}

func addPrefix(d *jsonedit.Document, prefix string) {
	if prefix != "" {
		d.Make("env", prefixVariable).Value = hujson.String(prefix)
	}
}

// removePrefix takes guard's prefix out of the settings. The symlink stays, for sessions that are open.
func removePrefix(d *jsonedit.Document) {
	if v := d.Get("env", prefixVariable); v != nil {
		if text, _ := v.Value.(hujson.Literal); isGuardsPrefix(text.String()) {
			d.Remove("env", prefixVariable)
		}
	}
}

// UninstallPrefix plans to take the prefix alone out of the file at path.
func UninstallPrefix(p *install.Plan, path string) error {
	f, err := p.File(path)
	if err != nil {
		return err
	}
	settings, err := decode(path, f.New)
	if err != nil {
		return install.Unreadable(err)
	}
	if settings.guardsPrefix() == "" {
		return nil
	}
	receipt := f.Receipt // It still describes the rest of the wiring.
	err = f.RemoveJSON(install.Containers{{"env"}}, removePrefix)
	f.Receipt = receipt
	return err
}

// checkPrefix reports whether the servers of a project are confined.
// It says nothing unless guard install --mcp has run.
func checkPrefix(dirs policy.Dirs, project string) []doctor.Check {
	var installedIn, decidedIn, prefix string
	var wiring Wiring
	for _, file := range Files(dirs, project) {
		settings, _ := Read(file) // The check of the wiring reports it.
		if value, isSet := settings.shellPrefix(); isSet {
			decidedIn, prefix = file, value
		}
		if decidedIn == file && isGuardsPrefix(prefix) {
			installedIn = file
			wiring, _ = settings.Wiring(dirs.Self)
		}
	}
	check := doctor.Check{Name: "MCP servers", Status: doctor.Failed}
	switch {
	case installedIn == "":
		return nil
	case decidedIn != installedIn:
		check.Detail = dirs.Short(decidedIn) + " sets " + prefixVariable + ", so servers run unconfined"
		check.Fix = "remove it from that file"
	case !fsys.SameFile(prefix, wiring.Program):
		check.Detail, check.Fix = prefix+" does not lead to guard", "run "+wiring.InstallCommand(installedIn)
	default:
		check.Status, check.Detail = doctor.OK, "stdio servers run confined"
	}
	return []doctor.Check{check}
}
