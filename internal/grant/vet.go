package grant

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// A Call is a request to run a tool, from a sandbox that is not trusted.
type Call struct {
	Args []string // after the tool's name
	Dir  string
	Env  []string // the variables that differ from the supervisor's
}

// Vet returns what a tool gets for a call, and the caller's variables that it may be given.
// The error says why it gets no credential. Neither a grant nor an error means that it needs none.
func (p *Planner) Vet(t *programs.Tool, call Call) (g Grant, env []string, err error) {
	flags, operands := split(t, call.Args)
	verbs := possibleVerbs(call.Args)
	if t.NotProxied || !t.Only.Empty() && !startsWithAny(t.Only, flags, verbs, operands) {
		return g, nil, nil
	}
	g = p.toolGrant(t)
	g.Unconfined = t.Outside
	if t.Name == "aws" && updatesKubeconfig(flags, operands) {
		g.Tools = append(g.Tools, "kubectl")
	}
	var own []string // arguments that rightly name a credential
	for _, f := range flags {
		switch {
		case t.Files.Has(f.Name):
			own = append(own, f.Value.Text)
			err = p.vetFile(t, &g, f.Name, f.Value.Text, call.Dir)
		case f.Name == "-o" && t.Name == "ssh":
			option, value := sshOption(f.Value.Text)
			if option == "identityfile" {
				own = append(own, f.Value.Text)
				err = p.vetFile(t, &g, "-i", value, call.Dir)
			} else if !safeSSHOption(option, value) && !p.userChose(option, value) {
				err = fmt.Errorf("it was given -o %s", option)
			}
		case unsafeFlag(t, f), t.Name == "ssh" && (f.Name == "-l" || f.Name == "-J") && strings.ContainsAny(f.Value.Text, shellSigns):
			err = fmt.Errorf("it was given %s", f.Name)
		}
		if err != nil {
			return Grant{}, nil, err
		}
	}
	if startsWithAny(t.Unsafe, nil, verbs, operands) {
		return Grant{}, nil, fmt.Errorf("%q could make it run other code or print its credential", strings.Join(operands[:min(2, len(operands))], " "))
	}
	if t.Name == "ssh" && len(operands) > 0 && strings.ContainsAny(operands[0], shellSigns) { // %h in a proxy command
		return Grant{}, nil, errors.New("its host name is not plain")
	}
	local := call.Args
	if t.Name == "ssh" && len(operands) > 1 {
		local = local[:len(local)-len(operands)+1] // The rest is for the other machine.
	}
	for _, arg := range local {
		if path := p.namedCredential(t, arg, call.Dir); path != "" && !t.Outside && !slices.ContainsFunc(own, func(v string) bool { return strings.HasSuffix(arg, v) }) {
			return Grant{}, nil, fmt.Errorf("an argument names %s", p.Policy.Short(path))
		}
	}
	if t.Name == "direnv" {
		g.Paths = p.dotenvs(call.Dir, policy.Envrc)
	}
	env, err = p.vetEnv(t, call)
	return g, env, err
}

// updatesKubeconfig reports a call of aws that edits the kubeconfig. With --dry-run, or the start of that, it prints all of it instead.
func updatesKubeconfig(flags []shell.Flag, operands []string) bool {
	const dryRun = "--dry-run"
	return slices.Equal(operands[:min(2, len(operands))], []string{"eks", "update-kubeconfig"}) &&
		!slices.ContainsFunc(flags, func(f shell.Flag) bool { return strings.HasPrefix(dryRun, f.Name) })
}

// split finds a call's flags and its operands. Flags of unknown tools may stand anywhere,
// and a value may be taken for an operand, which only makes the checks stricter.
func split(t *programs.Tool, args []string) ([]shell.Flag, []string) {
	list := shell.Literals(args)
	syntax := shell.Syntax{Values: t.Files + " -n --namespace --context --profile --region --project -R --repo -o --output"}
	switch t.Name {
	case "ssh":
		// Options may come before and after the host, up to the remote command.
		syntax = shell.Syntax{Values: shell.SSHValues, Stop: true}
		f := syntax.Parse(list)
		if len(f.Operands) < 2 || f.Dash >= 0 {
			return f.List, shell.Texts(f.Operands)
		}
		after := syntax.Parse(f.Operands[1:])
		return append(f.List, after.List...), append([]string{f.Operand(0)}, shell.Texts(after.Operands)...)
	case "ssh-keygen":
		syntax.Values = "-f -n -Y -O -E -R"
	case "gpg":
		syntax.Values = "-u -r -o"
	case "docker":
		syntax.Values, syntax.Stop = "--config -H --host -c --context -l --log-level", true
	case "lsof":
		syntax = shell.Syntax{Attached: "-i -s -p -c -u -d -F -g"}
	}
	f := syntax.Parse(list)
	return f.List, shell.Texts(f.Operands)
}

// possibleVerbs returns the arguments that could be the subcommand. A word after a flag may be that flag's value.
func possibleVerbs(args []string) (verbs []string) {
	afterFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if !isFlag {
			if verbs = append(verbs, arg); !afterFlag {
				break
			}
		}
		afterFlag = isFlag && !strings.Contains(arg, "=")
	}
	return verbs
}

// startsWithAny reports whether a call is among calls.
func startsWithAny(calls programs.Calls, flags []shell.Flag, verbs, operands []string) bool {
	for _, f := range flags {
		if calls.Flags.Has(f.Name) || slices.Contains(calls.Options, programs.Option{Flag: f.Name, Value: f.Value.Text}) {
			return true
		}
	}
	for _, phrase := range calls.Phrases {
		for i := 0; i+len(phrase) <= len(operands); i++ {
			if slices.Equal(operands[i:i+len(phrase)], phrase) {
				return true
			}
		}
	}
	return calls.Verbs.HasAny(verbs)
}

// unsafeFlag also catches a long flag that is cut short, as gpg and aws allow.
func unsafeFlag(t *programs.Tool, f shell.Flag) bool {
	abbreviates := t.Name == "gpg" || t.Name == "aws" || t.Name == "ss"
	return t.Unsafe.Flags.Has(f.Name) || t.Name == "ssh-keygen" && !words.List("-Y -n -f -U -O -y -l -E -R -q -v").Has(f.Name) ||
		abbreviates && len(f.Name) > len("--") && t.Unsafe.Flags.Any(f.Name, func(short, full string) bool { return strings.HasPrefix(full, short) })
}

const shellSigns = "`$;&|<>(){}'\"\\ \t\n"

func sshOption(s string) (option, value string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, "= \t"); i >= 0 {
		return strings.ToLower(s[:i]), strings.Trim(s[i:], "= \t\"")
	}
	return strings.ToLower(s), ""
}

// userChose reports whether a proxy command comes from guard's own environment, as it does in Claude Code's sandbox.
func (p *Planner) userChose(option, value string) bool {
	command, _ := p.Env("GIT_SSH_COMMAND")
	commands := shell.Analyze(command, shell.Options{}).Commands
	return option == "proxycommand" && len(commands) > 0 && slices.ContainsFunc(commands[0].Args, func(w shell.Word) bool {
		theirs, given := sshOption(strings.TrimPrefix(w.Text, "-o"))
		return theirs == option && given == value
	})
}

// safeSSHOption lists what is allowed, since new versions add ways to run commands.
func safeSSHOption(option, value string) bool {
	const safe words.List = "addressfamily batchmode bindaddress certificatefile checkhostip ciphers clearallforwardings compression " +
		"connectionattempts connecttimeout controlmaster controlpath controlpersist dynamicforward escapechar exitonforwardfailure " +
		"forwardagent forwardx11 gssapiauthentication hashknownhosts hostkeyalgorithms hostkeyalias identitiesonly ipqos " +
		"kbdinteractiveauthentication kexalgorithms localforward loglevel macs numberofpasswordprompts passwordauthentication port " +
		"preferredauthentications pubkeyacceptedalgorithms pubkeyacceptedkeytypes pubkeyauthentication remotecommand remoteforward " +
		"requesttty sendenv serveralivecountmax serveraliveinterval sessiontype setenv stricthostkeychecking tcpkeepalive " +
		"updatehostkeys userknownhostsfile globalknownhostsfile"
	switch option {
	case "user", "hostname", "proxyjump": // They can end up in a shell command, through the user's config.
		return !strings.ContainsAny(value, shellSigns)
	case "permitlocalcommand", "proxycommand":
		return value == "no" || value == "none"
	case "userknownhostsfile": // It writes there, and must not write its own config.
		return value == os.DevNull || !strings.Contains(value, ".ssh") || strings.Contains(filepath.Base(value), "known_hosts")
	}
	return safe.Has(option)
}

// vetFile checks a flag or variable that names a tool's key or config file.
func (p *Planner) vetFile(t *programs.Tool, g *Grant, name, value, dir string) error {
	for _, path := range filepath.SplitList(value) {
		path = p.absolute(path, dir)
		m := p.Policy.Judge(path)
		// Only its spelling counts: a symlink could be changed before the tool opens it.
		direct := !strings.Contains(path, "/../")
		isKey := t.Uses == "ssh" && name != "-F"
		switch {
		case name == "-F" && (value == os.DevNull || value == "none" || direct && filepath.Clean(path) == p.Policy.Home+"/.ssh/config"):
		case name != "-F" && direct && m.Kind == policy.Store && m.Path == filepath.Clean(path) && t.Uses.Has(m.Tool):
		case isKey && m.Kind == policy.Project && !m.Class.IsDotenv():
			g.Paths = append(g.Paths, p.asProtected(m.Path)) // a deploy key in the project
		case !isKey:
			return fmt.Errorf("%s names a file that could make it run other code", name)
		}
	}
	return nil
}

func (p *Planner) absolute(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return p.Policy.Home + "/" + rest
	} else if !filepath.IsAbs(path) {
		return dir + "/" + path
	}
	return path
}

// namedCredential returns the credential store, the directory around one, or the config of t that an argument names.
func (p *Planner) namedCredential(t *programs.Tool, arg, dir string) string {
	const longestPath = 4096
	candidates := strings.FieldsFunc(arg[:min(len(arg), longestPath)], func(r rune) bool { return strings.ContainsRune("=@,:", r) })
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		candidates = append(candidates, arg[2:])
	}
	for _, candidate := range append(candidates, arg) {
		path := p.absolute(candidate, dir)
		if strings.HasPrefix(candidate, "//") && !strings.HasPrefix(candidate, "///") { // file://name
			path = p.absolute(candidate[2:], dir)
		}
		if _, err := os.Lstat(filepath.Dir(path)); err != nil {
			continue
		}
		if m := p.Policy.Judge(path); m.Kind == policy.Store {
			return m.Path
		}
		if real, _ := fsys.Resolve(path); slices.ContainsFunc(t.Config, func(c string) bool { return fsys.Within(real, p.Policy.Home+"/"+c) }) &&
			!strings.Contains(real, "known_hosts") && !strings.HasSuffix(real, ".pub") {
			return real
		}
		// "/" and "." are too common as plain words to count, unless the caller is in the home directory.
		if real, _ := fsys.Resolve(path); real != "/" && (fsys.Within(p.Policy.Home, real) || real == p.Policy.Home+"/.config") {
			return real
		}
	}
	return ""
}

// vetEnv picks the caller's variables that a tool is given.
// Ignoring one that chooses an account or a cluster would be a wrong result, so that is an error.
func (p *Planner) vetEnv(t *programs.Tool, call Call) (env []string, err error) {
	const everyday words.List = "LANG LANGUAGE TERM COLORTERM TZ NO_COLOR CLICOLOR CLICOLOR_FORCE FORCE_COLOR COLUMNS LINES CI " +
		"PWD DEBUG GIT_PROTOCOL GIT_DIR GIT_TERMINAL_PROMPT"
	prefixes := p.prefixes(t)
	for _, pair := range call.Env {
		name, value, _ := strings.Cut(pair, "=")
		own := prefixes.Any(name, strings.HasPrefix)
		switch {
		case t.Files.Has(name):
			err = p.vetFile(t, nil, name, value, call.Dir)
		case strings.HasSuffix(name, "PAGER"):
			if value != "" && value != "cat" {
				continue
			}
		case !t.Outside && (name == "HOME" || name == "XDG_CONFIG_HOME"), name == "SSH_AUTH_SOCK" && t.Uses == "ssh" && value != "", own && steers(name):
			err = fmt.Errorf("the command changed %s", name)
		case name == "SSH_AUTH_SOCK" && value == "", t.Passes.Any(name, strings.HasPrefix):
		case !own && !everyday.Has(name) && !strings.HasPrefix(name, "LC_") && (!t.AnyEnv || LoadsCode(name)):
			continue
		}
		if err != nil {
			return nil, err
		}
		env = append(env, pair)
	}
	return env, nil
}

// steers reports whether a tool's own variable picks its config, its code or its server.
func steers(name string) bool {
	const steering words.List = "config file dir home path plugin plugins python editor browser diff command cmd cert ca " +
		"apiserver kubeapiserver overrides reattach args gnupghome"
	return name == "DOCKER_HOST" || !strings.HasPrefix(name, "TF_VAR_") && steering.HasAny(secret.Words(name))
}

// LoadsCode reports whether a variable can make a program load code or send its traffic elsewhere.
func LoadsCode(name string) bool {
	const prefixes words.List = "LD_ DYLD_ BASH ZDOTDIR PYTHON NODE_OPTIONS NODE_PATH NODE_EXTRA NODE_TLS PERL RUBY GEM_ BUNDLE_ JAVA _JAVA JDK_ " +
		"GIT_ SSH_ SSL OPENSSL_ CURL_ WGET XDG_ GCONV_ GLIBC_ KRB5 LUA_ GODEBUG GUARD_ SHELLOPTS PS4 IFS HOSTALIASES RES_"
	const names words.List = "PATH CDPATH FPATH HOME ENV SHELL LOCPATH NLSPATH TMPDIR VISUAL"
	const endings words.List = "PAGER EDITOR BROWSER _PROXY _BUNDLE ASKPASS"
	upper := strings.ToUpper(name)
	return names.Has(upper) || prefixes.Any(upper, strings.HasPrefix) || endings.Any(upper, strings.HasSuffix)
}
