package gitlogin

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shim"
	"guard/internal/words"
	"guard/wrapper/environ"
)

// disarmed overrides each setting with which the transport would run a program or write a file.
var disarmed = [...]setting{
	{key: "credential.helper", value: ""}, // An empty value clears the list of helpers.
	{key: "core.askPass", value: ""},
	{key: "core.hooksPath", value: "/dev/null"},
	{key: "core.fsmonitor", value: "false"},
	{key: "core.alternateRefsCommand", value: "true"},
	{key: "http.saveCookies", value: "false"},
	{key: "gpg.ssh.defaultKeyCommand", value: "false"},
	{key: "gpg.program", value: "false"},
	{key: "gpg.openpgp.program", value: "false"},
	{key: "gpg.ssh.program", value: "false"},
	{key: "gpg.x509.program", value: "false"},
}

// passedToTransport are the caller's variables that the transport keeps.
const passedToTransport words.List = "GIT_SSL_NO_VERIFY GIT_SSL_CAINFO GIT_OBJECT_DIRECTORY GIT_COMMON_DIR " +
	"GIT_NAMESPACE"

// TransportEnv returns env as it has to be for git's https transport at program, which calls the credential helpers.
// A confined command can write the repository's config at any moment, so every setting that names a program
// is overridden rather than checked.
func (c Config) TransportEnv(env []string, program string) ([]string, error) {
	settings, err := c.settings(env, nil)
	if err != nil {
		return nil, err
	}
	overrides, err := c.overrides(settings)
	if err != nil {
		return nil, err
	}
	env = environ.Drop(env, carriesSettings)
	for i, o := range overrides {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, o.key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, o.value))
	}
	env = environ.With(env, environ.Select(c.Request.Env, passedToTransport.Has)...)
	// The transport starts git to pack a push. It has to find the one in the stand-in, which has the push scanned.
	standIn := filepath.Join(c.Call.Tools.Shims, shim.GitPrograms)
	return environ.With(env,
		"GIT_CONFIG_COUNT="+strconv.Itoa(len(overrides)),
		"GIT_EXEC_PATH="+standIn,
		"PATH="+standIn+":"+filepath.Dir(program)+":"+c.Call.TrustedPath(),
		"GIT_ALLOW_PROTOCOL=http:https",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0",
	), nil
}

// overrides returns [disarmed] and then those of the settings that are safe to put back.
// It fails if a confined command may have chosen who gets the login.
func (c Config) overrides(settings []setting) ([]setting, error) {
	overrides := slices.Clone(disarmed[:])
	for _, s := range settings {
		section, name := splitKey(s.key)
		diverts := words.List("http remote").Has(section) && words.List("proxy curloptresolve cookiefile").Has(name)
		isConnectionOption := s.scope == "command" && words.List("http credential protocol pack").Has(section)
		switch {
		case section == "credential" && name == "helper":
			if !s.trusted && !c.isHarmlessHelper(s.value) {
				const format = "a confined command could have set the credential helper in git's %s config"
				return nil, fmt.Errorf(format, s.scope)
			}
			overrides = append(overrides, setting{key: s.key, value: readOnlyHelper(s.value)})
		case diverts && !s.trusted && s.value != "":
			return nil, fmt.Errorf("git's %s config sets %s", s.scope, s.key)
		case s.trusted && s.key == "core.askpass", isConnectionOption:
			overrides = append(overrides, s)
		}
	}
	return overrides, nil
}

// loginHelpers are the tools that serve git as "TOOL auth git-credential".
var loginHelpers = [...]string{"gh", "glab"}

// isHarmlessHelper reports whether a credential helper is harmless whoever chose it.
func (c Config) isHarmlessHelper(helper string) bool {
	unquoted := strings.NewReplacer(`"`, "", "'", "").Replace(helper)
	command, isLogin := strings.CutSuffix(unquoted, " auth git-credential")
	if !isLogin {
		return helper == "" || helper == "store"
	}
	return slices.ContainsFunc(loginHelpers[:], func(name string) bool {
		program := c.Call.Tools.Programs[name]
		real, _ := fsys.Resolve(program)
		return program != "" && (command == "!"+program || command == "!"+real)
	})
}

// readOnlyHelper keeps "store" from saving again what it has just given out.
// That would replace its file, and a running sandbox's mask goes with the old one.
func readOnlyHelper(helper string) string {
	if helper == "store" || strings.HasPrefix(helper, "store ") {
		return `!get() { test "$1" != get || git credential-` + helper + " get; }; get"
	}
	return helper
}
