package gitlogin

import (
	"fmt"
	"strings"

	"guard/internal/git"
	"guard/internal/words"
	"guard/wrapper/environ"
)

// git-lfs would run the programs that the repository's config names, and they could ask for the password as it does.
// It learns the config from git alone, so the supervisor answers that question, and leaves those settings out.

const (
	// git-lfs is shown these sections and keys of the settings that a confined command can write.
	lfsSections words.List = "lfs remote branch url push user filter extensions"
	lfsKeys     words.List = "core.bare core.repositoryformatversion core.hookspath core.autocrlf " +
		"core.sharedrepository core.ignorecase core.attributesfile credential.usehttppath " +
		"http.sslverify http.sslcainfo http.sslcapath http.sslcert http.sslkey http.extraheader http.version"
	// lfsProgramKeys make git-lfs run a program. It finds them anywhere in a key.
	lfsProgramKeys words.List = "core.sshcommand standalonetransferagent lfs.extension. customtransfer"
)

// VetLFS returns why git-lfs has to run without the password, if it does.
func (c Config) VetLFS() error {
	for _, name := range environ.Names(c.Call.Changed(c.Request.Env)) {
		if name == "GIT_SSH" || name == "GIT_SSH_COMMAND" {
			return fmt.Errorf("%s names a program", name)
		}
	}
	_, err := c.ForLFS(nil)
	return err
}

// ForLFS returns the output of git config --list as git-lfs may see it, or an error if that would leave out
// a program which it needs. source is nil, or the options that name an .lfsconfig in the work tree or in a commit.
func (c Config) ForLFS(source []string) (string, error) {
	location := environ.Select(c.Request.Env, words.List("GIT_DIR GIT_COMMON_DIR").Has)
	settings, err := c.settings(environ.With(c.Call.Env, location...), source)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, s := range settings {
		key := strings.ToLower(s.key)
		section, name := splitKey(key)
		switch {
		case s.trusted && source == nil:
		case lfsProgramKeys.Any(key, strings.Contains):
			return "", fmt.Errorf("git's %s config sets %s, which names a program", s.scope, s.key)
		case strings.Contains(key, "="), strings.Contains(s.value, "\n"):
			continue // git-lfs would read a second setting out of this one.
		case !lfsSections.Has(section) && !lfsKeys.Has(section+"."+name):
			continue
		}
		text.WriteString(s.key + "=" + s.value + "\n")
	}
	return text.String(), nil
}

// LFSSource returns the source for [Config.ForLFS] that a git config --list of git-lfs asks for.
// It reports false for a form that git-lfs is not known to use.
func LFSSource(list *git.Command) (source []string, known bool) {
	if list.SubIndex != 0 || len(list.Operands) > 0 {
		return nil, false
	}
	for _, o := range list.Options {
		switch {
		case words.List("-l --list --includes").Has(o.Name):
		case words.List("-f --file --blob").Has(o.Name) && source == nil:
			source = []string{o.Name, o.Value}
		default:
			return nil, false
		}
	}
	return source, true
}
