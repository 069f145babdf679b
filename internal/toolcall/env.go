package toolcall

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/words"
)

// harmlessVars are given to every tool, as are the LC_ variables.
const harmlessVars words.List = "LANG LANGUAGE TERM COLORTERM TZ NO_COLOR CLICOLOR CLICOLOR_FORCE FORCE_COLOR " +
	"COLUMNS LINES CI PWD DEBUG GIT_PROTOCOL GIT_DIR GIT_TERMINAL_PROMPT"

// Env returns those of the caller's NAME=VALUE pairs that the tool is given.
// prefixes start the names of the variables that belong to the tool, and to the tools that it uses.
//
// A variable that cannot be passed is dropped, unless it may choose an account or a cluster.
// Dropping that one would make the tool act on the wrong one, so it is an error.
func (v Vetter) Env(pairs []string, prefixes words.List) (passed []string, err error) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		ok, err := v.passes(name, value, prefixes.Any(name, strings.HasPrefix))
		if err != nil {
			return nil, err
		}
		if ok {
			passed = append(passed, pair)
		}
	}
	return passed, nil
}

func (v Vetter) passes(name, value string, isOwn bool) (bool, error) {
	t := v.Tool
	movesHome := !t.Outside && (name == "HOME" || name == "XDG_CONFIG_HOME")
	movesAgent := t.SSHKeys && name == "SSH_AUTH_SOCK" && value != ""
	switch {
	case t.Files.Has(name):
		_, err := v.files(name, value)
		return true, err
	case strings.HasSuffix(name, "PAGER"):
		return value == "" || value == "cat", nil
	case t.Settable.Has(name):
		return true, nil
	case movesHome, movesAgent, isFixed(t, name), isOwn && redirectsTool(name):
		return false, fmt.Errorf("the command changed %s", name)
	case name == "SSH_AUTH_SOCK" && value == "":
		return true, nil
	case isOwn, t.Passes.Any(name, strings.HasPrefix), harmlessVars.Has(name), strings.HasPrefix(name, "LC_"):
		return true, nil
	}
	return t.AnyEnv && !LoadsCode(name), nil
}

// isFixed reports whether a variable belongs to the tool, or to one that it may start for a token,
// and is not among those that the owner's row lets a command change.
func isFixed(t *programs.Tool, name string) bool {
	fixes := func(owner *programs.Tool) bool {
		return owner != nil && owner.Settable != "" && owner.Vars.Any(name, strings.HasPrefix) &&
			!owner.Settable.Has(name)
	}
	usedFixes := func(used string) bool { return fixes(programs.FindTool(used, nil)) }
	return fixes(t) || !t.AnyEnv && slices.ContainsFunc(t.Uses.Slice(), usedFixes)
}

// redirectsTool reports whether one of a tool's own variables picks its config, its code or its server.
func redirectsTool(name string) bool {
	const telling words.List = "config file dir home path plugin plugins python editor browser diff command cmd " +
		"cert ca apiserver kubeapiserver overrides reattach args gnupghome"
	if strings.HasPrefix(name, "TF_VAR_") {
		return false // These are the inputs of the user's own module, whatever they are called.
	}
	return name == "DOCKER_HOST" || telling.HasAny(secret.Words(name))
}

// LoadsCode reports whether a variable can make a program load code, or send its traffic elsewhere.
func LoadsCode(name string) bool {
	const (
		names    words.List = "PATH CDPATH FPATH HOME ENV SHELL LOCPATH NLSPATH TMPDIR VISUAL"
		suffixes words.List = "PAGER EDITOR BROWSER _PROXY _BUNDLE ASKPASS"
		prefixes words.List = "LD_ DYLD_ BASH ZDOTDIR PYTHON NODE_OPTIONS NODE_PATH NODE_EXTRA NODE_TLS PERL RUBY " +
			"GEM_ BUNDLE_ JAVA _JAVA JDK_ GIT_ SSH_ SSL OPENSSL_ CURL_ WGET XDG_ GCONV_ GLIBC_ KRB5 LUA_ " +
			"GODEBUG GUARD_ SHELLOPTS PS4 IFS HOSTALIASES RES_"
	)
	upper := strings.ToUpper(name)
	return names.Has(upper) || prefixes.Any(upper, strings.HasPrefix) || suffixes.Any(upper, strings.HasSuffix)
}
