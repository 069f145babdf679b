package codex

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// patchInCommand recognises the shell commands that Codex does not run, but takes for a call of its patch tool:
//
//	apply_patch <<'EOF'
//	cd DIR && apply_patch <<'EOF'
//
// With guard's line before it, such a command would go to the shell, where there may be no apply_patch.
// So it gets no line, and nothing may count as one that could make a shell run anything else.
func patchInCommand(command string) (dir, patch string, ok bool) {
	if !strings.Contains(command, "*** Begin Patch") {
		return "", "", false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return "", "", false
	}
	stmt := file.Stmts[0]
	if both, isBinary := stmt.Cmd.(*syntax.BinaryCmd); isBinary && both.Op == syntax.AndStmt && isPlain(stmt, 0) {
		cd := literalWords(both.X, 0)
		if len(cd) != 2 || cd[0] != "cd" {
			return "", "", false
		}
		dir, stmt = cd[1], both.Y
	}
	argv := literalWords(stmt, 1)
	if len(argv) != 1 || argv[0] != "apply_patch" && argv[0] != "applypatch" {
		return "", "", false
	}
	heredoc := stmt.Redirs[0]
	if heredoc.Op != syntax.Hdoc || heredoc.N != nil || heredoc.Hdoc == nil {
		return "", "", false
	}
	patch = heredoc.Hdoc.Lit() // It is empty if the document has an expansion in it.
	return dir, patch, patch != ""
}

// isPlain reports whether a statement runs in the foreground, with so many redirections.
func isPlain(stmt *syntax.Stmt, redirections int) bool {
	return !stmt.Negated && !stmt.Background && len(stmt.Redirs) == redirections
}

// literalWords returns the words of a plain, simple command, or nil if it is none or a shell would expand one.
func literalWords(stmt *syntax.Stmt, redirections int) (texts []string) {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) > 0 || !isPlain(stmt, redirections) {
		return nil
	}
	for _, word := range call.Args {
		text := word.Lit()
		if len(word.Parts) == 1 {
			switch quoted := word.Parts[0].(type) {
			case *syntax.SglQuoted:
				text = quoted.Value
			case *syntax.DblQuoted:
				text = (&syntax.Word{Parts: quoted.Parts}).Lit()
			}
		}
		if text == "" || strings.ContainsAny(text, `\*?[{~`) {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}
