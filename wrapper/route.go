package wrapper

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/shell"
	"guard/internal/words"
)

// route sends to the supervisor those commands of a call that need a grant. The shims cannot catch them all:
// a virtual environment or node_modules/.bin comes before them on the PATH.
//
// It puts an alias for "guard exec --" before each, and returns the commands that define the aliases.
// That lets the shell expand the user's own alias after it, and leave a function of that name alone.
func (s *supervisor) route(command string) (routed string, aliases []string) {
	var sources []string
	for _, q := range s.planner().Needs(s.script) {
		top := q.Command
		for launcher := range q.Command.Launchers() {
			if !inShell.Has(launcher.Name) {
				top = launcher
			}
		}
		if top.Name != "guard" && q.Err == nil {
			sources = append(sources, top.Source)
		}
	}
	if len(sources) == 0 || s.socket == noSocket {
		return command, nil
	}
	file, err := parseShell(command)
	if err != nil {
		return command, nil
	}
	prefix := shell.Quote(s.policy.Self) + " exec -- "
	aliases = []string{`[ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases`}
	var splices []splice
	var functions []string
	for node := range syntax.Preorder(file) {
		if f, ok := node.(*syntax.FuncDecl); ok && f.Name != nil {
			functions = append(functions, f.Name.Value)
		}
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		text := command[call.Args[0].Pos().Offset():call.End().Offset()]
		first := slices.IndexFunc(call.Args, func(w *syntax.Word) bool { return !inShell.Has(w.Lit()) })
		if first < 0 || !slices.ContainsFunc(sources, func(source string) bool { return isSource(source, text) }) {
			continue
		}
		at, name := call.Args[first].Pos().Offset(), call.Args[first].Lit()
		switch {
		case call.Args[0].Lit() == "eval", strings.HasPrefix(name, "-"), first == 0 && slices.Contains(functions, name):
		case first > 0 || name == "" || strings.Contains(name, "/"):
			splices = append(splices, splice{at, at, prefix})
		default:
			alias := fmt.Sprint("__guard", len(splices))
			splices = append(splices, splice{at, at, alias + " "})
			aliases = append(aliases, fmt.Sprintf(`if typeset -f %s >/dev/null; then alias %s=' '; else alias %[2]s=%s; fi`,
				shell.Quote(name), alias, shell.Quote(prefix)))
		}
	}
	slices.SortFunc(splices, func(a, b splice) int { return int(a.start) - int(b.start) })
	return spliced(command, splices), aliases
}

// inShell are the launchers that are part of the shell.
const inShell words.List = "exec command noglob nocorrect eval"

// isSource reports whether text is the whole of a command's source, but for its assignments and redirections.
func isSource(source, text string) bool {
	before, after, found := strings.Cut(source, text)
	after = strings.TrimLeft(after, " \t0123456789")
	return found && (before == "" || strings.ContainsAny(before, "=<>!") && strings.HasSuffix(before, " ")) &&
		(after == "" || strings.ContainsAny(after[:1], "<>&;"))
}
