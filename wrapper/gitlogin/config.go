// Package gitlogin decides which of git's settings a program may see while it has the user's https logins.
//
// A confined command can write a repository's config, and many settings name a program to run.
// Such a program must never be started with access to a login.
package gitlogin

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shim"
	"guard/internal/words"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/protocol"
)

// A Config is git's settings as the sender of one request has them.
type Config struct {
	Call    *call.Info
	Request *protocol.Request
	// Git returns a confined git that has the given variables.
	Git func(env []string) git.Runner
}

// A setting is one entry of git config --list.
type setting struct {
	key, value string
	scope      string
	trusted    bool // no confined command can have written it
}

// splitKey returns the first and last parts of a key: "http" and "proxy" for "http.https://example.org.proxy".
func splitKey(key string) (section, name string) {
	section, _, _ = strings.Cut(key, ".")
	return section, key[strings.LastIndexByte(key, '.')+1:]
}

// carriesSettings reports whether a variable passes settings on as git -c does.
func carriesSettings(name string) bool {
	return words.List("GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT").Has(name) ||
		words.List("GIT_CONFIG_KEY_ GIT_CONFIG_VALUE_").Any(name, strings.HasPrefix)
}

// settings lists the settings of a git with the variables env, or those in the file that the options in source name.
func (c Config) settings(env, source []string) (settings []setting, err error) {
	given := environ.Select(c.Request.Env, carriesSettings)
	givenByUser := len(c.Call.Changed(given)) == 0
	args := append([]string{"config", "--list", "--includes", "--show-scope", "--show-origin", "-z"}, source...)
	out, err := c.Git(environ.With(env, given...)).Output(c.Request.Dir, args...)
	if err != nil {
		return nil, err
	}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		scope, origin, entry := fields[0], fields[1], fields[2]
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		trusted := scope == "command" && givenByUser || c.outOfReach(scope, origin)
		settings = append(settings, setting{key: key, value: value, scope: scope, trusted: trusted})
	}
	return settings, nil
}

// outOfReach reports whether no confined command can have written the config file that is a setting's origin.
// The scope does not tell: Homebrew's "system" file is the user's, and Apple's git calls its own file "unknown".
func (c Config) outOfReach(scope, origin string) bool {
	path, isFile := strings.CutPrefix(origin, "file:")
	if !isFile || !filepath.IsAbs(path) || !words.List("system unknown global").Has(scope) {
		return false
	}
	real, _ := fsys.Resolve(path)
	isFrozen := slices.ContainsFunc(c.Call.Tools.Configs[shim.GitTransport], func(config string) bool {
		config, _ = fsys.Resolve(config)
		return config == real
	})
	return isFrozen || !shim.UserCanChange(path)
}
