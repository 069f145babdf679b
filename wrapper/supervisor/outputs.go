package supervisor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/rules"
	"guard/internal/shell"
	"guard/internal/term"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// checkOutputs stops a call of terraform output that would print a sensitive value. Most such calls print an address
// or a name, and only the state says which do not. So terraform is asked first, in a sandbox like sb.
func (j *job) checkOutputs(t *programs.Tool, sb *sandboxes.Sandbox) error {
	r := j.request
	isAgreed := slices.Contains(j.inherited.Tools, t.Owns())
	if t.Protocol != programs.Terraform || isAgreed || j.call.Engine.Checker.Lifted(rules.SecretPrint) {
		return nil
	}
	f := shell.Syntax{Whole: true, Values: "-state --state -var -var-file"}.Parse(shell.Literals(r.Argv[1:]))
	name := f.Operand(1)
	showsAll := f.Has("-json --json -show-sensitive --show-sensitive")
	mayPrintValue := f.Operand(0) == "output" && (name != "" || showsAll)
	if !mayPrintValue || f.Has("-help --help -h") {
		return nil
	}
	argv := []string{r.Argv[0]}
	for _, dir := range f.Values("-chdir") {
		argv = append(argv, "-chdir="+dir.Text)
	}
	argv = append(argv, "output", "-json", "-no-color")
	for _, flag := range f.List {
		if strings.HasPrefix(strings.TrimLeft(flag.Name, "-"), "var") || strings.HasSuffix(flag.Name, "-state") {
			argv = append(argv, flag.Name+"="+flag.Value.Text)
		}
	}
	probe := &protocol.Request{Program: r.Program, Argv: argv, Env: r.Env, Dir: r.Dir, Umask: r.Umask}
	text, err := j.sandboxes.Output(probe, &sandboxes.Sandbox{Grant: sb.Grant, CallerPath: sb.CallerPath})
	var outputs map[string]struct{ Sensitive bool }
	if err == nil {
		err = json.Unmarshal(text, &outputs)
	}
	if err != nil {
		return &protocol.Failure{Status: 1, Reason: "cannot tell which outputs are sensitive: " + err.Error()}
	}
	var sensitive []string
	for key, output := range outputs {
		if output.Sensitive && (name == "" || name == key) {
			sensitive = append(sensitive, term.Safe(key))
		}
	}
	if len(sensitive) == 0 {
		return nil
	}
	slices.Sort(sensitive)
	return &protocol.Failure{Status: 1, Reason: fmt.Sprintf(
		"this would print a sensitive output (%s), so it was not started [%s]\n"+
			"ask for the other outputs by name, or leave out -json\nto ask the user: guard exec --with %s -- %s",
		strings.Join(sensitive, ", "), rules.SecretPrint, t.Name, j.call.Retry())}
}
