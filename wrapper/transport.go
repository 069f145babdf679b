package wrapper

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shim"
	"guard/internal/words"
)

// A gitSetting is one line of git config --list.
type gitSetting struct {
	key, value string
	scope      string
	trusted    bool // no confined command can have written it
}

// transportEnv returns the environment for git-remote-https, which calls the credential helpers.
// A confined command can write the repository's config, at any moment, so every setting
// that names a program is overridden rather than checked.
func (j *job) transportEnv(env []string, program string) ([]string, error) {
	settings, err := j.gitSettings(env)
	if err != nil {
		return nil, err
	}
	overrides := [][2]string{
		{"credential.helper", ""}, {"core.askPass", ""}, {"core.hooksPath", "/dev/null"}, {"core.fsmonitor", "false"},
		{"core.alternateRefsCommand", "true"}, {"http.saveCookies", "false"}, {"gpg.ssh.defaultKeyCommand", "false"},
		{"gpg.program", "false"}, {"gpg.openpgp.program", "false"}, {"gpg.ssh.program", "false"}, {"gpg.x509.program", "false"},
	}
	for _, c := range settings {
		section, _, _ := strings.Cut(c.key, ".")
		name := c.key[strings.LastIndexByte(c.key, '.')+1:]
		switch {
		case section == "credential" && name == "helper":
			if !c.trusted && !j.plainHelper(c.value) {
				return nil, fmt.Errorf("a confined command could have set the credential helper in git's %s config", c.scope)
			}
			overrides = append(overrides, [2]string{c.key, readOnlyHelper(c.value)})
		case !c.trusted && words.List("http remote").Has(section) && words.List("proxy curloptresolve cookiefile").Has(name) && c.value != "":
			return nil, fmt.Errorf("git's %s config sets %s", c.scope, c.key)
		case c.trusted && c.key == "core.askpass", c.scope == "command" && words.List("http credential protocol pack").Has(section):
			overrides = append(overrides, [2]string{c.key, c.value})
		}
	}
	env = slices.DeleteFunc(env, isGitConfig)
	for i, o := range overrides {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, o[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, o[1]))
	}
	// The git in the stand-in is the real one, but that it has a push scanned.
	programs, standIn := filepath.Dir(program), filepath.Join(j.tools.Shims, shim.GitPrograms)
	for _, pair := range j.request.env {
		if words.List("GIT_SSL_NO_VERIFY GIT_SSL_CAINFO GIT_OBJECT_DIRECTORY GIT_COMMON_DIR GIT_NAMESPACE").Has(nameOf(pair)) {
			env = with(env, pair)
		}
	}
	return with(env, "GIT_CONFIG_COUNT="+strconv.Itoa(len(overrides)), "GIT_EXEC_PATH="+standIn, "PATH="+standIn+":"+programs+":"+j.trustedPath(),
		"GIT_ALLOW_PROTOCOL=http:https", "GIT_NO_LAZY_FETCH=1", "GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0"), nil
}

// isGitConfig reports whether a variable carries settings as git -c does.
func isGitConfig(pair string) bool {
	return words.List("GIT_CONFIG_PARAMETERS= GIT_CONFIG_COUNT= GIT_CONFIG_KEY_ GIT_CONFIG_VALUE_").Any(pair, strings.HasPrefix)
}

// gitSettings lists the settings that the caller's git has, or those in the file that some flags name.
func (j *job) gitSettings(env []string, file ...string) (settings []gitSetting, err error) {
	given := slices.DeleteFunc(slices.Clone(j.request.env), func(pair string) bool { return !isGitConfig(pair) })
	out, err := j.git(j.request.dir, with(env, given...), append([]string{"config", "--list", "--includes", "--show-scope", "--show-origin", "-z"}, file...)...)
	if err != nil {
		return nil, err
	}
	fields := strings.Split(string(out), "\x00")
	for f := range slices.Chunk(fields[:len(fields)/3*3], 3) {
		key, value, hasValue := strings.Cut(f[2], "\n")
		if !hasValue {
			value = "true"
		}
		fromUser := f[0] == "command" && len(j.changed(given)) == 0
		settings = append(settings, gitSetting{key: key, value: value, scope: f[0], trusted: fromUser || j.outOfReach(f[0], f[1])})
	}
	return settings, nil
}

// outOfReach reports whether no confined command can have written the config file that git gives as a setting's origin.
// The scope does not tell: Homebrew's "system" file is the user's, and Apple's git calls its own file "unknown".
func (s *supervisor) outOfReach(scope, origin string) bool {
	path, isFile := strings.CutPrefix(origin, "file:")
	if !isFile || !filepath.IsAbs(path) || !words.List("system unknown global").Has(scope) {
		return false
	}
	real, _ := fsys.Resolve(path)
	frozen := slices.ContainsFunc(s.tools.Configs["git-remote-https"], func(config string) bool {
		config, _ = fsys.Resolve(config)
		return config == real
	})
	return frozen || !shim.UserCanChange(path)
}

// plainHelper reports whether a credential helper is harmless whoever chose it.
func (s *supervisor) plainHelper(helper string) bool {
	program, isLogin := strings.CutSuffix(strings.NewReplacer(`"`, "", "'", "").Replace(helper), " auth git-credential")
	for _, name := range [...]string{"gh", "glab"} {
		real, _ := fsys.Resolve(s.tools.Programs[name])
		if isLogin && s.tools.Programs[name] != "" && slices.Contains([]string{"!" + s.tools.Programs[name], "!" + real}, program) {
			return true
		}
	}
	return helper == "" || helper == "store"
}

// readOnlyHelper keeps "store" from saving again what it has just given out.
// That would replace its file, and a running sandbox's mask goes with the old one.
func readOnlyHelper(helper string) string {
	if helper == "store" || strings.HasPrefix(helper, "store ") {
		return `!get() { test "$1" != get || git credential-` + helper + " get; }; get"
	}
	return helper
}
