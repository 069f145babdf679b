package wrapper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/ipc"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/internal/toolcall"
	"guard/internal/words"
)

// dispatch gives a request what it is entitled to, and starts it. parent is the box that it comes from,
// or nil for the first caller. It returns no process if it has answered the caller in another way.
// Nothing in the request is believed.
func (s *supervisor) dispatch(conn *ipc.Conn, r *request, parent *box) (*process, error) {
	j := &job{supervisor: s, request: r, conn: conn, parent: parent, planner: s.planner()}
	if parent != nil {
		if r.dir == "" {
			return nil, errDeletedDir
		}
		j.inherited = parent.handsOn
		r.env = s.withoutNPMSettings(s.withoutSecrets(r.env))
		if parent.callerPath != "" && r.argv[0] != shim.ConfinedShell { // A package's script needs the PATH that npm made.
			r.env = with(r.env, "PATH="+parent.callerPath)
		}
	}
	if r.argv[0] == shim.ConfinedShell {
		r.argv[0], j.inherited.Settings = "sh", true
	}
	if r.argv[0] == "guard" && len(r.argv) > 1 && r.argv[1] != "exec" {
		return j.guardCommand()
	}
	for r.argv[0] == "guard" && len(r.argv) > 1 && r.argv[1] == "exec" {
		e, err := cmdline.ParseExec(r.argv[2:])
		if err != nil || e.Caller {
			return nil, errors.Join(err, errors.New("cannot run these arguments of guard exec"))
		}
		n := j.planner.Need(s.analyze(r).Commands[0])
		// Outside any sandbox, whoever starts guard can read the files anyway.
		if err := j.authorize(n, parent == nil); err != nil {
			return nil, err
		}
		r.argv, r.program, j.inherited = e.Argv, "", j.inherited.Plus(n.Grant)
	}
	if j.inherited.Unconfined {
		r.env = append(r.env, s.withheld...)
		return s.outside(r)
	}
	return j.command()
}

// A job is one request on its way through dispatch.
type job struct {
	*supervisor
	request   *request
	conn      *ipc.Conn
	parent    *box
	planner   *grant.Planner
	inherited grant.Grant // what it has already been granted
}

func (s *supervisor) analyze(r *request) *shell.Script {
	return shell.AnalyzeArgs(r.argv, shell.Options{Dir: r.dir})
}

// withoutSecrets drops what a box with a grant was given, real or masked. A new box gets its own.
func (s *supervisor) withoutSecrets(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		own, ok := lookup(s.withheld, name)
		return ok && (value == own || value == secret.StandIn(own))
	})
}

// command runs a command that is not guard's own.
func (j *job) command() (*process, error) {
	r := j.request
	if p, answered, err := j.gitForLFS(); answered {
		return p, err
	}
	n, chain := j.need()
	if n.Note != "" && r.program == "" {
		tell(j.conn, notice, n.Note)
	}
	if n.Offer && j.inherited.Masked {
		n = grant.Need{} // Placeholders are what was asked for.
	}
	if n.Offer && len(j.inherited.Paths) > 0 {
		n = grant.Need{Grant: grant.Grant{Settings: n.Settings}} // So are these files, and no others.
	}
	if err := j.authorize(n, false); err != nil && (!n.Optional || n.Err != nil) {
		return nil, err
	} else if err != nil { // Nobody could be asked, as in a git hook.
		tell(j.conn, notice, fmt.Sprintf("%s runs without the .env that it may load\nto ask the user for it: guard exec%s -- %[1]s",
			j.commandLine(r.argv), j.planner.Retry(n, r.dir)))
		n.Paths = nil
	}
	if len(n.Paths) > 0 || len(j.inherited.Paths) > 0 {
		n.Masked = false // The real values are there.
	}
	b := &box{grant: j.inherited.Plus(n.Grant), script: n.Script}
	b.handsOn = b.grant
	switch {
	case n.Unconfined:
		r.env = with(r.env, "PATH="+j.trustedPath())
		tell(j.conn, notice, r.argv[0]+" runs outside the sandbox")
		return j.outside(r)
	case len(n.Remove) > 0:
		return j.removing(n.Remove, r, b)
	case n.Script != nil:
		if slices.ContainsFunc(chain[:len(chain)-1], func(c *shell.Command) bool { return !words.List("timeout nohup nice").Has(c.Args[0].Text) }) {
			return j.finish(&box{grant: j.inherited, handsOn: j.inherited}) // A launcher could read what the script may.
		}
		r.env = append(slices.DeleteFunc(r.env, func(pair string) bool { return toolcall.LoadsCode(nameOf(pair)) }),
			slices.DeleteFunc(slices.Clone(j.env), func(pair string) bool { return !toolcall.LoadsCode(nameOf(pair)) })...)
		r.env, r.program = with(r.env, "PATH="+j.withShims(j.trustedPath())), ""
		return j.start(r, b)
	case n.Registries && j.hasRegistryLogin(b):
		// The install gets the token, and the scripts that it runs do not.
		b.handsOn, b.callerPath = j.inherited, getenv(r.env, "PATH")
		if _, chosen := lookup(r.env, "npm_config_script_shell"); !chosen && j.tools.Shims != "" {
			r.env = with(r.env, "npm_config_script_shell="+filepath.Join(j.tools.Back(), shim.ConfinedShell))
		}
		return j.start(r, b)
	case n.Registries:
		b.grant.Registries, b.handsOn.Registries = false, false
	}
	if t := j.planner.Tool(filepath.Base(r.argv[0])); t != nil {
		if p, err := j.tool(t, b, n.Masked); p != nil || err != nil {
			return p, err
		}
	}
	return j.finish(b)
}

// need returns the need of the first command in the request that has one, and the launchers up to it.
// A request that runs several commands has none: a grant is for one.
func (j *job) need() (grant.Need, []*shell.Command) {
	commands := j.analyze(j.request).Commands
	for i, c := range commands {
		if i > 0 && c.Via != commands[i-1] {
			return j.planner.Need(commands[0]), commands[:1]
		}
	}
	return j.planner.Launched(commands)
}

// finish starts the request in b, unless the caller's own box is as good.
func (j *job) finish(b *box) (*process, error) {
	settings, err := j.npmSettings(b)
	if err != nil {
		return nil, err
	}
	if j.parent == nil || j.parent.callerPath != "" || j.differs(j.parent, b) {
		j.request.env = with(j.request.env, settings...)
		return j.start(j.request, b)
	}
	env := slices.DeleteFunc(j.variables(b), func(pair string) bool {
		_, set := lookup(j.request.env, nameOf(pair))
		return set
	})
	return nil, j.conn.Send(ipc.Message{Kind: inPlace, Fields: [][]string{append(env, settings...)}})
}

// differs reports whether b shows a file that the box a does not, or has to be known as a box of its own.
func (s *supervisor) differs(a, b *box) bool {
	if a.grant.Includes(b.grant) {
		return false
	}
	if !a.grant.Includes(grant.Grant{Paths: b.grant.Paths, Vars: b.grant.Vars}) {
		return true
	}
	return slices.ContainsFunc(s.protected(), func(m policy.Match) bool {
		_, shown := s.view(b, m)
		return !a.opens(m) && (b.opens(m) || shown || b.grant.Masked && m.Class.IsDotenv())
	})
}

func (s *supervisor) hasRegistryLogin(b *box) bool {
	return slices.ContainsFunc(s.rcVariables(b.grant), func(name string) bool { return slices.Contains(namesOf(s.withheld), name) }) ||
		slices.ContainsFunc(s.protected(), func(m policy.Match) bool {
			if !grant.IsRC(m) {
				return false
			}
			content, _ := fsys.Read(m.Path)
			return grant.RC(content, true) != grant.RC(content, false)
		})
}

// authorize returns an error unless the request may have what it needs.
func (j *job) authorize(n grant.Need, typed bool) error {
	if n.Err != nil || n.Ask == "" || typed || j.approval() != nil || n.Exposes() && j.inherited.Includes(n.Grant) {
		return n.Err
	}
	command := j.commandLine(j.request.argv)
	retry := "run it as a command of its own, not from a script, so that the user is asked; or the user can run it in another terminal"
	if n.Offer {
		retry = fmt.Sprintf("to ask the user: guard exec%s -- %s\nor with placeholders: guard exec --masked -- %[2]s",
			j.planner.Retry(n, j.request.dir), command)
	} else if j.parent == nil {
		retry = "to run it all the same: guard exec --unconfined -- " + command
	}
	return fmt.Errorf("%s %s, and the user has not agreed to that\n%s", command, n.Ask, retry)
}

// commandLine writes a command for a message.
func (s *supervisor) commandLine(argv []string) string {
	const longest = 120
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i] = shell.Quote(arg)
	}
	if line := strings.Join(quoted, " "); len(line) <= longest {
		return secret.Mask(line)
	}
	return quoted[0] + " ..."
}

// approval returns the command, of the line that the user said yes to, that the request is, or nil.
func (j *job) approval() *shell.Command {
	if !j.approved {
		return nil
	}
	return grant.Approves(j.script, j.request.argv, j.request.dir)
}

// trustedPath is the supervisor's own PATH without the projects, and with the user's directories last.
func (s *supervisor) trustedPath() string {
	var system, user []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		switch {
		case !filepath.IsAbs(dir), fsys.Within(dir, s.policy.Data), s.scope.InProject(dir, s.policy.Home):
		case fsys.Within(dir, s.policy.Home):
			user = append(user, dir)
		default:
			system = append(system, dir)
		}
	}
	return strings.Join(append(system, user...), ":")
}

// outside has the first caller start a command, beyond the supervisor's namespaces.
func (s *supervisor) outside(r *request) (*process, error) {
	conn, theirs, err := ipc.Pair()
	if err != nil {
		return nil, err
	}
	r.env = without(r.env, supervisorVariable)
	delete(r.files, slaveFile)
	// macOS may flush a socket whose only reference is in flight (unp_gc in XNU's bsd/kern/uipc_usrreq.c),
	// so this end stays open until the answer. The timer is for a caller that ends without having read it.
	release := sync.OnceFunc(theirs.Close)
	timer := time.AfterFunc(2*time.Second, release)
	if s.first.Send(ipc.Message{Kind: startOutside, Files: []int{theirs.FD}}) != nil {
		release()
	}
	_ = conn.Send(r.message())
	m, _ := conn.Receive()
	timer.Stop()
	release()
	if m.Kind != started {
		conn.Close()
		if m.Kind == failed {
			return nil, &Failure{number(m, 0), m.Text(1)}
		}
		return nil, fmt.Errorf("%s has to run outside the sandbox, which is only possible until the call returns\nrun it without &", r.argv[0])
	}
	p := &process{target: number(m, 0), events: make(chan event, 1)}
	go func() {
		defer conn.Close()
		if m, err := conn.Receive(); err == nil {
			p.events <- event{status: number(m, 0)}
		} else {
			p.events <- event{status: StatusFailed}
		}
	}()
	return p, nil
}

// guardCommand runs one of guard's own commands, which have to see what a sandbox hides.
func (j *job) guardCommand() (*process, error) {
	r := j.request
	if err := j.authorize(j.planner.Need(j.analyze(r).Commands[0]), false); err != nil {
		return nil, err
	}
	switch verb := r.argv[1]; {
	case verb == "env":
		return nil, j.envCommand()
	case words.List("trust log doctor check").Has(verb), verb == "scan" && len(r.argv) > 2 && r.argv[2] == consent.AllowFlag:
		r.program, r.env = j.policy.Self, j.env
		return j.outside(r)
	}
	return nil, fmt.Errorf("guard %s does not run through the supervisor", r.argv[1])
}
