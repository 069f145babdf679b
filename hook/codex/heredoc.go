package codex

import (
	"strings"

	"guard/hook"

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
	if both, isBinary := stmt.Cmd.(*syntax.BinaryCmd); isBinary && both.Op == syntax.AndStmt && hook.IsPlain(stmt, 0) {
		cd := hook.LiteralWords(both.X, 0)
		if len(cd) != 2 || cd[0] != "cd" {
			return "", "", false
		}
		dir, stmt = cd[1], both.Y
	}
	argv := hook.LiteralWords(stmt, 1)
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
