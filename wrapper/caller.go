package wrapper

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"guard/hook/claude"
	"guard/internal/agent"
	"guard/internal/consent"
	"guard/internal/secret"
	"guard/internal/shell"
)

// The client runs each call as
//
//	$SHELL -c "SETUP && eval 'COMMAND' && pwd -P >| FILE"
//
// with guard's line in SETUP, at the start of COMMAND, or in both. That shape is not a contract.
// All that guard relies on is its own line and the last eval, and without those nothing runs.

// A callerScript is the calling shell's script, ready to run again.
type callerScript struct {
	index    int    // of the script among the shell's arguments
	setup    string // up to the eval, without guard's lines and without secret values
	command  string // without guard's line
	rest     string // after the eval's argument
	hasLine  bool   // guard's line was in the command, and not only in setup
	nonce    string
	assigned []string // the secret variables that setup assigns, with their values if it spells them out
	opaque   bool     // setup runs code, after guard's line, that may export others
	cwdFile  string
}

var errNotCaller = errors.New("--caller works only as the line that guard's hook puts into Claude Code's script\n" +
	"to confine a command yourself: guard exec -- COMMAND")

func parseCaller(args []string) (*callerScript, error) {
	c := &callerScript{index: len(args) - 1}
	if len(args) < 3 || !slices.Contains(args[:c.index], "-c") {
		return nil, errNotCaller
	}
	text := args[c.index]
	file, err := parseShell(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script that Claude Code runs: %w\nlook at what other hooks write to CLAUDE_ENV_FILE", err)
	}
	var eval *syntax.CallExpr
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
			eval = call
		}
	}
	if eval == nil {
		return nil, errNotCaller
	}
	typed, ok := literal(eval.Args[1])
	if !ok {
		return nil, errNotCaller
	}
	c.command, c.nonce = claude.CutLine(typed)
	c.hasLine = c.command != typed
	c.rest = text[eval.End().Offset():]
	if _, file, ok := strings.Cut(c.rest, ">|"); ok {
		c.cwdFile = strings.Trim(file, " '")
	}
	if lines := c.readSetup(file, text[:eval.Pos().Offset()]); lines == 0 && !c.hasLine {
		return nil, errNotCaller
	}
	return c, nil
}

var errBinary = errors.New("it is binary data, not text")

// parseShell reads text as a shell does. The parser would drop the CR of a CRLF, so it is shown another character there.
func parseShell(text string) (*syntax.File, error) {
	if !strings.Contains(text, "\r\n") {
		return parseEither(text)
	}
	standIn := "\x0e"
	for strings.Contains(text, standIn) {
		if standIn = string(rune(standIn[0] + 1)); standIn == " " {
			return nil, errBinary
		}
	}
	file, err := parseEither(strings.ReplaceAll(text, "\r", standIn))
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Lit:
			node.Value = strings.ReplaceAll(node.Value, standIn, "\r")
		case *syntax.SglQuoted:
			node.Value = strings.ReplaceAll(node.Value, standIn, "\r")
		}
	}
	return file, nil
}

func parseEither(text string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		if zsh, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(text), ""); zshErr == nil {
			return zsh, nil
		}
	}
	return file, err
}

// literal returns a word's value, if it has no expansion in it.
func literal(word *syntax.Word) (string, bool) {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			return "", false
		}
	}
	fields, err := expand.Fields(nil, word)
	return strings.Join(fields, " "), err == nil
}

// A splice replaces a part of a text.
type splice struct {
	start, end uint
	text       string
}

// spliced applies splices, which are in order. One inside another is dropped.
func spliced(text string, splices []splice) string {
	var b strings.Builder
	var done uint
	for _, s := range splices {
		if s.start >= done {
			b.WriteString(text[done:s.start] + s.text)
			done = s.end
		}
	}
	return b.String() + text[done:]
}

// readSetup fills in what the text before the eval says, and returns how many of guard's lines it has.
func (c *callerScript) readSetup(file *syntax.File, setup string) (lines int) {
	const exit = "; exit"
	var splices []splice
	for node := range syntax.Preorder(file) {
		if node.End().Offset() > uint(len(setup)) {
			continue
		}
		start, end := node.Pos().Offset(), node.End().Offset()
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) == 3 && node.Args[2].Lit() == claude.CallerFlag && strings.HasPrefix(setup[end:], exit) {
				splices, lines = append(splices, splice{start, end + uint(len(exit)), ":"}), lines+1
			} else if lines > 0 && len(node.Args) > 0 {
				c.opaque = c.opaque || slices.Contains([]string{"source", ".", "eval"}, node.Args[0].Lit())
			}
		case *syntax.CmdSubst:
			c.opaque = c.opaque || lines > 0
		case *syntax.Assign:
			if node.Name == nil || node.Value == nil {
				continue
			}
			// Any process can read another's arguments, so the value has to go from the text.
			if value, ok := literal(node.Value); ok && secret.Variable(node.Name.Value, value) {
				c.assigned = append(c.assigned, node.Name.Value+"="+value)
				splices = append(splices, splice{node.Value.Pos().Offset(), end, "''"})
			} else if !ok && lines > 0 && secret.Name(node.Name.Value) {
				c.opaque = true
			}
		}
	}
	c.setup = spliced(setup, splices)
	return lines
}

// readCaller reads the script of the shell that started guard exec --caller, and any approval in it.
func (s *supervisor) readCaller(r *request, given []string) (*callerScript, error) {
	if len(r.shell) == 0 {
		return nil, errNotCaller
	}
	c, err := parseCaller(r.shell[1:])
	if err != nil {
		return nil, err
	}
	if len(given) > 0 && given[0] != c.nonce {
		return nil, errNotCaller
	}
	s.withheld = with(s.withheld, c.assigned...)
	s.script = shell.Analyze(c.command, s.shellOptions(s.dir))
	approvals := consent.Approvals(s.policy.State)
	switch {
	case c.nonce != "":
		s.approved, err = approvals.Redeem(c.nonce, c.command)
	case !c.hasLine && approvals.ClearDue(agent.SessionID(s.agents, os.Getenv)):
		err = consent.ErrNotAsked
	}
	return c, err
}

// UnsetCommand is the hidden subcommand that prints [Unset] for its own environment.
const UnsetCommand = "__unset"

// Unset returns the shell command that drops the secret variables of an environment.
func Unset(environ []string) string {
	kept, _ := secret.Partition(without(environ, supervisorVariable))
	return unset(without(environ, append(namesOf(kept), supervisorVariable)...))
}

func unset(environ []string) string {
	names := slices.DeleteFunc(namesOf(environ), func(name string) bool { return !syntax.ValidName(name) })
	if len(names) == 0 {
		return ":"
	}
	return `\builtin unset -v ` + strings.Join(names, " ")
}

// startCaller runs the calling shell's script again, confined.
func (s *supervisor) startCaller(r *request, c *callerScript) (*process, error) {
	// The setup brings back what the user's start-up files export, and sets PATH, so this comes after it.
	prelude := []string{unset(s.withheld)}
	if c.opaque {
		prelude = append(prelude, fmt.Sprintf(`\builtin eval "$(%s %s)"`, shell.Quote(s.policy.Self), UnsetCommand))
	}
	if path := s.withShims(""); path != "" {
		prelude = append(prelude, "PATH="+shell.Quote(path)+`"$PATH"`)
	}
	command, aliases := s.route(c.command)
	prelude = append(prelude, aliases...)

	r.program, r.argv = r.shell[0], slices.Clone(r.shell[1:])
	// Single quotes keep every byte as it is, in both shells and any locale.
	r.argv[c.index] = c.setup + "{ " + strings.Join(prelude, "; ") + "; :; } && eval '" + strings.ReplaceAll(command, "'", `'\''`) + "'" + c.rest
	if level, err := strconv.Atoi(getenv(r.env, "SHLVL")); err == nil {
		r.env = with(r.env, "SHLVL="+strconv.Itoa(level-1))
	}
	if c.cwdFile != "" && s.backend.Name() == "landlock" { // Landlock alone may not let the shell write a new file there.
		if f, err := os.OpenFile(c.cwdFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_, _ = f.WriteString(s.dir + "\n")
			f.Close()
		}
	}
	return s.start(r, new(box))
}
