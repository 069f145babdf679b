package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"guard/hook"
	"guard/internal/config"
	"guard/internal/doctor"
	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/term"
	"guard/wrapper/caller"
	"guard/wrapper/platform"
)

const doctorUsage = `Usage: guard doctor [--agent NAME] [--json]

Checks each agent's wiring, names the back end, and proves with throw-away secrets that each layer works,
and that shims, tools, pushes, terminals and background jobs do.
Then lists what is protected on this machine and in this project.
Each failure comes with its fix, and makes the exit status 1.

    --agent NAME    check this agent alone, and fail unless it is wired
    --json          print one JSON object

Examples:
    guard doctor
    guard doctor --json | jq -r .backend
`

// A diagnosis is what guard doctor reports. Its JSON form is the output of --json.
type diagnosis struct {
	OK        bool            `json:"ok"`
	Backend   string          `json:"backend"`
	Checks    []doctor.Check  `json:"checks"`
	Protected []protectedPath `json:"protected"`
	Variables []string        `json:"variables"` // the names of those that a command does not get
}

type protectedPath struct {
	Path string   `json:"path"`
	Kind pathKind `json:"kind"`
	What string   `json:"what"`
}

// A pathKind is the name under which guard doctor shows a [policy.Kind].
type pathKind string

const (
	machinePath  pathKind = "machine"
	projectPath  pathKind = "project"
	statePath    pathKind = "state"
	readOnlyPath pathKind = "read-only"
)

var pathKinds = [...]pathKind{
	policy.Store:    machinePath,
	policy.Project:  projectPath,
	policy.State:    statePath,
	policy.ReadOnly: readOnlyPath,
}

func runDoctor(args []string) error {
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	name := flags.String("agent", allAgents, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	chosen, err := chooseAgents(*name)
	if err != nil {
		return err
	}
	e, settingsErr := loadEngine()
	if settingsErr != nil { // Broken settings are one failed check, and the others still run.
		e, err = engineWithoutSettings()
		if err != nil {
			return err
		}
	}
	d := diagnose(e, chosen, settingsErr)
	if *asJSON {
		err = term.JSON(os.Stdout, d, "")
	} else {
		d.print(e)
	}
	if err == nil && !d.OK {
		return exitStatus(1)
	}
	return err
}

// engineWithoutSettings returns an engine with guard's defaults, for the working directory or else the home directory.
func engineWithoutSettings() (*engine.Engine, error) {
	cwd, _ := os.Getwd()
	options, err := engineOptions(cwd)
	if err != nil {
		return nil, err
	}
	options.Dir = cmp.Or(cwd, options.Dirs.Home)
	return engine.Under(&config.Config{Dirs: options.Dirs}, options), nil
}

// diagnose runs every check. settingsErr says why the user's settings could not be loaded, if they could not.
func diagnose(e *engine.Engine, chosen []hook.Agent, settingsErr error) diagnosis {
	d := diagnosis{Backend: "none", Protected: []protectedPath{}, Variables: withheldVariables()}
	setups := d.checkWiring(e, chosen)
	if settingsErr != nil {
		d.add(doctor.FromError("settings", settingsErr, "mend the file"))
	}
	d.add(policyChecks(e.Config)...)
	d.add(sharedChecks(e)...)
	d.checkBackend(e, setups)
	d.listProtected(e)
	d.OK = !slices.ContainsFunc(d.Checks, func(c doctor.Check) bool { return c.Status == doctor.Failed })
	return d
}

func (d *diagnosis) add(checks ...doctor.Check) { d.Checks = append(d.Checks, checks...) }

// checkWiring checks the agents' settings, and returns the agents that the self-test should try.
func (d *diagnosis) checkWiring(e *engine.Engine, chosen []hook.Agent) []doctor.Setup {
	var examined []doctor.Agent
	for _, a := range chosen {
		examined = append(examined, a)
	}
	dir := realDir(e)
	project := cmp.Or(git.WorkTree(dir), dir)
	checks, setups := doctor.CheckAgents(e.Policy.Dirs, project, examined)
	d.add(checks...)
	return setups
}

// backendCheck is the name of the check that says which back end confines commands.
const backendCheck = "back end"

// checkBackend finds the back end, and runs as much of the self-test as it allows.
func (d *diagnosis) checkBackend(e *engine.Engine, setups []doctor.Setup) {
	confinesCommands := slices.ContainsFunc(setups, func(s doctor.Setup) bool { return !s.StaticOnly })
	backend, err := caller.Probe()
	switch {
	case !confinesCommands:
		d.add(doctor.Check{
			Name:   backendCheck,
			Status: doctor.Warning,
			Detail: "none: installed as static only, so a script can read every secret",
			Fix:    "where guard exec works, run guard install",
		})
	case err != nil:
		d.add(doctor.FromError(backendCheck, err, ""))
		for i := range setups {
			setups[i].StaticOnly = true // Without a back end, only the hook can be tried.
		}
	default:
		d.Backend = backend.Name
		d.add(describeBackend(backend, e.Policy.Self), doctor.Opens(backend.Capabilities))
	}
	d.add(doctor.SelfTest(setups...)...)
}

// describeBackend names a back end that works. If it is not the best one, it says why, and how to get that one.
// guard is the path of this program.
func describeBackend(backend caller.Backend, guard string) doctor.Check {
	check := doctor.Check{Name: backendCheck, Status: doctor.OK, Detail: backend.Name + ": " + backend.Detail}
	can := backend.Capabilities
	if !can.Fallback && !can.DeniesNewSiblings {
		return check
	}
	check.Detail += "; " + whyNotMounts(backend)
	if can.DeniesNewSiblings {
		check.Status = doctor.Warning
		check.Detail += ". Beside a protected file, a new one works only from the next command on"
		check.Fix = "allow user namespaces, as docs/platforms.md shows"
	}
	check.Fix = cmp.Or(doctor.AppArmorProfile(guard), check.Fix)
	return check
}

// whyNotMounts says why guard has fallen back to another back end than mounts.
func whyNotMounts(backend caller.Backend) string {
	if backend.Why != nil {
		return backend.Why.Error()
	}
	if err := platform.WhyNotMounts(); err != nil {
		return err.Error()
	}
	return "AppArmor allows it no user namespace"
}

// listProtected lists the protected paths that exist, and warns of those that have hard links.
func (d *diagnosis) listProtected(e *engine.Engine) {
	secretFiles, err := e.SecretFiles()
	if err != nil {
		d.add(doctor.FromError("project", err, ""))
	}
	matches := append(e.Policy.Existing(), secretFiles...)
	d.add(doctor.Links(e.Policy.Dirs, matches)...)
	for _, m := range matches {
		d.Protected = append(d.Protected, protectedPath{Path: m.Path, Kind: pathKinds[m.Kind], What: m.What})
	}
}

// withheldVariables returns the names of this process's variables that hold a secret. The result is never nil.
func withheldVariables() []string {
	names := []string{}
	_, withheld := secret.Partition(os.Environ())
	for _, pair := range withheld {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}

func (d *diagnosis) print(e *engine.Engine) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for _, c := range d.Checks {
		fmt.Fprintf(w, "%s\t%s\t%s\n", painted(string(c.Status)), c.Name, term.Safe(c.Detail))
		if c.Fix != "" {
			// The empty column is painted too, because tabwriter counts the colour codes as width.
			advice, script, _ := strings.Cut(c.Fix, "\n")
			fmt.Fprintf(w, "%s\t\tfix: %s\n%s", plain.paint(""), term.Safe(advice), term.SafeLines(script))
		}
	}
	d.printPaths(w, e, "Unreadable on this machine", machinePath, statePath)
	d.printPaths(w, e, "Unreadable in this project", projectPath)
	d.printPaths(w, e, "Read-only", readOnlyPath)
	variables := cmp.Or(strings.Join(d.Variables, " "), "none")
	fmt.Fprintf(w, "\nUnset variables:\n  %s\n", term.Safe(variables))
}

// printPaths prints the protected paths of some kinds under a title.
func (d *diagnosis) printPaths(w io.Writer, e *engine.Engine, title string, kinds ...pathKind) {
	fmt.Fprintf(w, "\n%s:\n", title)
	dir, isEmpty := realDir(e), true
	for _, p := range d.Protected {
		if slices.Contains(kinds, p.Kind) {
			fmt.Fprintf(w, "  %s\t%s\n", term.Safe(e.Planner.Name(p.Path, dir)), p.What)
			isEmpty = false
		}
	}
	if isEmpty {
		fmt.Fprintln(w, "  nothing")
	}
}
