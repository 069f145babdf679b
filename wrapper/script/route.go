package script

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/grant"
	"guard/internal/rewrite"
	"guard/internal/shell"
	"guard/internal/words"
)

// builtInLaunchers are the launchers that are part of the shell, so that guard exec cannot go before them.
const builtInLaunchers words.List = "exec command noglob nocorrect eval"

// sourcesWithNeeds returns the source text of each command that needs a grant, or of the program that launches it.
func sourcesWithNeeds(planner *grant.Planner, script *shell.Script) (sources []string) {
	for _, need := range planner.Needs(script) {
		outermost := need.Command
		for launcher := range need.Command.Launchers() {
			if !builtInLaunchers.Has(launcher.Name) {
				outermost = launcher
			}
		}
		if outermost.Name != "guard" && need.Err == nil {
			sources = append(sources, outermost.Source)
		}
	}
	return sources
}

// route sends the commands with the given sources to the supervisor, through the guard at self.
// The shims cannot catch them all: a virtual environment or node_modules/.bin comes before them on the PATH.
//
// It puts an alias for "guard exec --" before each, and returns the commands that define the aliases.
// That lets the shell expand the user's own alias after it, and leave a function of that name alone.
func route(command string, sources []string, self string) (routed string, aliases []string) {
	if len(sources) == 0 {
		return command, nil
	}
	file, err := rewrite.Parse(command)
	if err != nil {
		return command, nil
	}
	prefix := shell.Quote(self) + " exec -- "
	aliases = []string{`[ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases`}
	functions := declaredFunctions(file)
	var edits []rewrite.Edit
	for node := range syntax.Preorder(file) {
		simple, ok := node.(*syntax.CallExpr)
		if !ok || len(simple.Args) == 0 {
			continue
		}
		text := command[simple.Args[0].Pos().Offset():simple.End().Offset()]
		program := slices.IndexFunc(simple.Args, func(w *syntax.Word) bool { return !builtInLaunchers.Has(w.Lit()) })
		if program < 0 || !slices.ContainsFunc(sources, func(source string) bool { return isSource(source, text) }) {
			continue
		}
		at, name := simple.Args[program].Pos().Offset(), simple.Args[program].Lit()
		isFunction := program == 0 && slices.Contains(functions, name)
		mayBeAlias := program == 0 && name != "" && !strings.Contains(name, "/")
		switch {
		case simple.Args[0].Lit() == "eval", strings.HasPrefix(name, "-"), isFunction:
		case mayBeAlias:
			alias := fmt.Sprint("__guard", len(edits))
			edits = append(edits, rewrite.Edit{Start: at, End: at, Text: alias + " "})
			const define = `if typeset -f %s >/dev/null; then alias %s=' '; else alias %[2]s=%s; fi`
			aliases = append(aliases, fmt.Sprintf(define, shell.Quote(name), alias, shell.Quote(prefix)))
		default:
			edits = append(edits, rewrite.Edit{Start: at, End: at, Text: prefix})
		}
	}
	return rewrite.Apply(command, edits), aliases
}

func declaredFunctions(file *syntax.File) (names []string) {
	for node := range syntax.Preorder(file) {
		if f, ok := node.(*syntax.FuncDecl); ok && f.Name != nil {
			names = append(names, f.Name.Value)
		}
	}
	return names
}

// isSource reports whether text is the whole of a command's source, but for its assignments and redirections.
func isSource(source, text string) bool {
	before, after, found := strings.Cut(source, text)
	after = strings.TrimLeft(after, " \t0123456789") // The digits are a redirection's file number.
	startsCommand := before == "" || strings.ContainsAny(before, "=<>!") && strings.HasSuffix(before, " ")
	endsCommand := after == "" || strings.ContainsAny(after[:1], "<>&;")
	return found && startsCommand && endsCommand
}
