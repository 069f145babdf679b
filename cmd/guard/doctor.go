package main

import (
	"cmp"
	"flag"
	"fmt"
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

type diagnosis struct {
	OK        bool           `json:"ok"`
	Backend   string         `json:"backend"`
	Checks    []doctor.Check `json:"checks"`
	Protected []protected    `json:"protected"`
	Variables []string       `json:"variables"`
}

type protected struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // machine, project, state or read-only
	What string `json:"what"`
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
	if settingsErr != nil { // Go on without any settings.
		cwd, _ := os.Getwd()
		options, err := engineOptions(cwd)
		if err != nil {
			return err
		}
		options.Dir = cmp.Or(cwd, options.Dirs.Home)
		e = engine.Under(&config.Config{Dirs: options.Dirs}, options)
	}
	d := diagnose(e, chosen, settingsErr)
	if *asJSON {
		if err := term.JSON(os.Stdout, d, ""); err != nil {
			return err
		}
	} else {
		d.print(e)
	}
	if !d.OK {
		return exitStatus(1)
	}
	return nil
}

func diagnose(e *engine.Engine, chosen []hook.Agent, settingsErr error) diagnosis {
	d := diagnosis{Backend: "none", Protected: []protected{}, Variables: []string{}}
	var examined []doctor.Agent
	for _, a := range chosen {
		examined = append(examined, a)
	}
	checks, setups := doctor.CheckAgents(e.Policy.Dirs, cmp.Or(git.WorkTree(realDir(e)), realDir(e)), examined)
	staticOnly := !slices.ContainsFunc(setups, func(s doctor.Setup) bool { return !s.StaticOnly })
	if settingsErr != nil {
		checks = append(checks, doctor.FromError("settings", settingsErr, "mend the file"))
	}
	checks = slices.Concat(checks, policyChecks(e.Config), sharedChecks(e))
	const name = "back end"
	backend, err := caller.Probe()
	why := "AppArmor allows it no user namespace"
	if backend.Why != nil {
		why = backend.Why.Error()
	} else if noMounts := platform.WhyNotMounts(); noMounts != nil {
		why = noMounts.Error()
	}
	check := doctor.Check{Name: name, Status: doctor.OK, Detail: backend.Name + ": " + backend.Detail}
	switch {
	case staticOnly:
		check = doctor.Check{Name: name, Status: doctor.Warning, Detail: "none: installed as static only, so a script can read every secret",
			Fix: "where guard exec works, run guard install"}
	case err != nil:
		check = doctor.FromError(name, err, "")
	case backend.Capabilities.DeniesNewSiblings:
		check.Status, check.Fix = doctor.Warning, "allow user namespaces, as docs/platforms.md shows"
		check.Detail += "; " + why + ". Beside a protected file, a new one works only from the next command on"
	case backend.Capabilities.Fallback:
		check.Detail += "; " + why
	}
	if profile := doctor.AppArmorProfile(e.Policy.Self); profile != "" && backend.Capabilities.Fallback {
		check.Fix = profile
	}
	var opens []doctor.Check
	if err == nil && !staticOnly {
		d.Backend = backend.Name
		opens = append(opens, doctor.Opens(backend.Capabilities))
	}
	for i := range setups {
		setups[i].StaticOnly = setups[i].StaticOnly || err != nil // Without a back end, only the hook can be tried.
	}
	d.Checks = slices.Concat(checks, []doctor.Check{check}, opens, doctor.SelfTest(setups...))

	files, err := e.SecretFiles()
	if err != nil {
		d.Checks = append(d.Checks, doctor.FromError("project", err, ""))
	}
	all := append(e.Policy.Existing(), files...)
	d.Checks = append(d.Checks, doctor.Links(e.Policy.Dirs, all)...)
	kinds := [...]string{policy.Store: "machine", policy.Project: "project", policy.State: "state", policy.ReadOnly: "read-only"}
	for _, m := range all {
		d.Protected = append(d.Protected, protected{m.Path, kinds[m.Kind], m.What})
	}
	_, withheld := secret.Partition(os.Environ())
	for _, pair := range withheld {
		name, _, _ := strings.Cut(pair, "=")
		d.Variables = append(d.Variables, name)
	}
	d.OK = !slices.ContainsFunc(d.Checks, func(c doctor.Check) bool { return c.Status == doctor.Failed })
	return d
}

func (d diagnosis) print(e *engine.Engine) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for _, c := range d.Checks {
		fmt.Fprintf(w, "%s\t%s\t%s\n", painted(string(c.Status)), c.Name, term.Safe(c.Detail))
		if c.Fix != "" {
			first, script, _ := strings.Cut(c.Fix, "\n")
			fmt.Fprintf(w, "%s\t\tfix: %s\n%s", plain.paint(""), term.Safe(first), term.SafeLines(script))
		}
	}
	section := func(title string, kinds ...string) {
		fmt.Fprintf(w, "\n%s:\n", title)
		listed := slices.DeleteFunc(slices.Clone(d.Protected), func(p protected) bool { return !slices.Contains(kinds, p.Kind) })
		for _, p := range listed {
			fmt.Fprintf(w, "  %s\t%s\n", term.Safe(e.Planner.Name(p.Path, realDir(e))), p.What)
		}
		if len(listed) == 0 {
			fmt.Fprintln(w, "  nothing")
		}
	}
	section("Unreadable on this machine", "machine", "state")
	section("Unreadable in this project", "project")
	section("Read-only", "read-only")
	fmt.Fprintf(w, "\nUnset variables:\n  %s\n", term.Safe(cmp.Or(strings.Join(d.Variables, " "), "none")))
}
