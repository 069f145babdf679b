package claude

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/rewrite"
	"guard/internal/secret"
	"guard/internal/words"
)

// The client runs each call as
//
//	$SHELL -c "SETUP && eval 'COMMAND' && pwd -P >| FILE"
//
// with guard's line in SETUP, at the start of COMMAND, or in both. That shape is not a contract.
// All that guard relies on is its own line and the last eval, and without those nothing runs.

// parseScript is [agent.Profile.ParseScript].
func parseScript(text string) (*agent.Script, error) {
	file, err := rewrite.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script that Claude Code runs: %w\n"+
			"look at what other hooks write to CLAUDE_ENV_FILE", err)
	}
	eval := lastEval(file)
	if eval == nil {
		return nil, agent.ErrOtherScript
	}
	evaluated, ok := rewrite.Literal(eval.Args[1])
	if !ok {
		return nil, agent.ErrOtherScript
	}
	setup := setupReader{text: text[:eval.Pos().Offset()]}
	setup.read(file)
	script := &agent.Script{
		Setup:            rewrite.Apply(setup.text, setup.edits),
		Rest:             text[eval.End().Offset():],
		Secrets:          setup.secrets,
		MayExportSecrets: setup.mayExportSecrets,
	}
	script.Command, script.Nonce = CutLine(evaluated)
	script.PassedHook = script.Command != evaluated
	if !script.PassedHook && !setup.sawLine {
		return nil, agent.ErrOtherScript
	}
	if _, cwdFile, ok := strings.Cut(script.Rest, ">|"); ok {
		script.CwdFile = strings.Trim(cwdFile, " '")
	}
	return script, nil
}

// lastEval returns the last eval that has one argument, or nil.
func lastEval(file *syntax.File) (eval *syntax.CallExpr) {
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if ok && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
			eval = call
		}
	}
	return eval
}

// A setupReader finds guard's lines and the secret values in the text before the eval.
// The code before guard's line has already run, so guard exec has its variables. The code after it has not.
type setupReader struct {
	text string

	edits            []rewrite.Edit // they take the lines and the values out of text
	sawLine          bool
	secrets          []string
	mayExportSecrets bool
}

func (s *setupReader) read(file *syntax.File) {
	for node := range syntax.Preorder(file) {
		if node.End().Offset() > uint(len(s.text)) {
			continue
		}
		switch node := node.(type) {
		case *syntax.CallExpr:
			s.readCall(node)
		case *syntax.CmdSubst:
			s.sawUnknownCode()
		case *syntax.Assign:
			s.readAssignment(node)
		}
	}
}

func (s *setupReader) sawUnknownCode() { s.mayExportSecrets = s.mayExportSecrets || s.sawLine }

func (s *setupReader) readCall(call *syntax.CallExpr) {
	const exit = "; exit"
	end := call.End().Offset()
	switch {
	case len(call.Args) == 3 && call.Args[2].Lit() == CallerFlag && strings.HasPrefix(s.text[end:], exit):
		s.edits = append(s.edits, rewrite.Edit{Start: call.Pos().Offset(), End: end + uint(len(exit)), Text: ":"})
		s.sawLine = true
	case len(call.Args) > 0 && words.List("source . eval").Has(call.Args[0].Lit()):
		s.sawUnknownCode()
	}
}

func (s *setupReader) readAssignment(a *syntax.Assign) {
	if a.Name == nil || a.Value == nil {
		return
	}
	value, isLiteral := rewrite.Literal(a.Value)
	switch {
	case isLiteral && secret.Variable(a.Name.Value, value):
		// Any process can read another's arguments, so the value has to go from the text.
		s.secrets = append(s.secrets, a.Name.Value+"="+value)
		s.edits = append(s.edits, rewrite.Edit{Start: a.Value.Pos().Offset(), End: a.End().Offset(), Text: "''"})
	case !isLiteral && secret.Name(a.Name.Value):
		s.sawUnknownCode()
	}
}

// projectWiring is [agent.Profile.ProjectWiring]. guard install --project writes to the local settings file.
func projectWiring(project string) []string {
	file := LocalFile(project)
	content, _ := fsys.Read(file)
	if !strings.Contains(content, " exec "+CallerFlag) {
		return nil
	}
	return []string{file}
}
