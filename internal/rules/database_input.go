package rules

import (
	"fmt"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// These functions find the text of the scripts that reach a database client through files and pipes.

// scriptSeparator joins scripts, so that a statement or line comment at the end of one does not run into the next.
const scriptSeparator = "\n;\n"

// stdinText returns what c reads on its standard input, as far as the command line and the files tell.
func (x *check) stdinText(c *shell.Command) string {
	text := c.Stdin.Text
	for receiver := c; receiver != nil; receiver = receiver.Via { // A launcher passes its input on.
		for _, r := range receiver.Redirects {
			if !r.Write {
				text += scriptSeparator + x.fileText(receiver, r.Path)
			}
		}
	}
	for _, from := range c.Stdin.From {
		printsFiles := from.Name == "" || words.List("cat pv sed grep envsubst").Has(from.Name)
		if !printsFiles {
			continue
		}
		for _, u := range argumentUses(from) {
			text += scriptSeparator + x.fileText(from, u.path)
		}
		if len(from.Stdin.From) == 0 {
			text += scriptSeparator + x.stdinText(from)
		}
	}
	return text
}

// maxScript is how much of a script's file is read.
const maxScript = 16 << 20

// fileText returns what the file w may hold when c reads it: what the line writes there, and what it holds now.
// It returns nothing for a secret file, whose content must not reach a message.
func (x *check) fileText(c *shell.Command, w shell.Word) string {
	var text strings.Builder
	for _, from := range w.From { // a process substitution
		text.WriteString(from.Output().Text)
	}
	path, ok := c.Path(w)
	if !ok {
		return text.String()
	}
	for _, writer := range x.script[:x.index] {
		if into, ok := writer.Path(writer.Into); ok && into == path {
			text.WriteString(writer.Output().Text)
		}
	}
	if x.judge(path).Kind.Unreadable() {
		return ""
	}
	content, _ := fsys.ReadUpTo(path, maxScript+1)
	if len(content) > maxScript {
		reason := fmt.Sprintf("%s is larger than %d MB, too large to check", x.short(path), maxScript>>20)
		rule := x.rule(ShellLimit)
		rule.Approve = "Approve only if the database can take whatever it holds."
		x.record(rule, reason)
	}
	if content != "" {
		text.WriteString(scriptSeparator + decodeText(content))
	}
	return text.String()
}

// decodeText drops a byte order mark, and the zero bytes that UTF-16 puts between the letters of keywords.
func decodeText(text string) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return strings.ReplaceAll(text[2:], "\x00", "")
	}
	return strings.TrimPrefix(text, "\ufeff")
}
