package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// redirect records the files that c opens, and points sc at its input and output.
func (a *analyzer) redirect(c *Command, list []*syntax.Redirect, sc *scope) {
	outer := *sc
	for _, r := range list {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			sc.stdin, sc.pipedFrom = a.heredoc(r, outer), nil
			continue
		case syntax.WordHdoc:
			sc.stdin, sc.pipedFrom = a.word(a.literal(r.Word, outer).raw+"\n"), nil
			continue
		}
		op := r.Op.String()
		write := strings.Contains(op, ">") && r.Op != syntax.RdrInOut
		appends := strings.Contains(op, ">>")
		outer.stdin = sc.stdin
		for _, path := range a.fields([]*syntax.Word{r.Word}, outer) {
			if strings.HasSuffix(op, "&") && strings.Trim(path.Text, "0123456789-") == "" {
				continue // As in 2>&1, this names a descriptor and no file.
			}
			c.Redirects = append(c.Redirects, Redirect{Path: path, Write: write, Append: appends})
			switch {
			case !write:
				sc.stdin, sc.pipedFrom = a.contents(path), path.From
			case r.N == nil || r.N.Value == "1":
				sc.into, sc.empties, sc.pipe = path, !appends, nil
			}
		}
	}
}

// contents returns what reading a process substitution gives. For a file it is empty.
func (a *analyzer) contents(path Word) Word {
	if !strings.HasPrefix(path.Text, "/dev/fd/") {
		return a.word("")
	}
	return a.word(outputOf(path.From))
}

// heredoc returns the text of a here-document, which is expanded unless its delimiter is quoted.
func (a *analyzer) heredoc(r *syntax.Redirect, sc scope) Word {
	delimiter := r.Word.Lit()
	isQuoted := delimiter == "" || strings.Contains(delimiter, `\`)
	if r.Hdoc != nil && isQuoted {
		return a.word(r.Hdoc.Lit())
	}
	return a.single(r.Hdoc, sc, expand.Document)
}
