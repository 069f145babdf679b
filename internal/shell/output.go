package shell

import (
	"encoding/base64"
	"path/filepath"
	"strings"

	"guard/internal/git"

	"mvdan.cc/sh/v3/expand"
)

// predictOutput returns the output of the few commands for which it follows from the arguments and the input.
func predictOutput(c *Command) (string, bool) {
	args := c.Args[1:]
	switch c.Name {
	case "echo":
		return echo(args), true
	case "printf":
		return printf(args)
	case "true", ":", "cd", "pushd", "popd", "set":
		return "", true
	case "pwd":
		return c.Dir + "\n", c.Dir != ""
	case "tee":
		return c.Stdin.raw, c.Stdin.raw != ""
	case "cat":
		readsStdin := len(args) == 0 || len(args) == 1 && args[0].Text == "-"
		return c.Stdin.raw, readsStdin && c.Stdin.raw != ""
	case "base64":
		f := Syntax{}.Parse(args)
		if !f.Has("-d -D --decode") || len(f.Operands) > 0 {
			return "", false
		}
		text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(c.Stdin.raw))
		return string(text), err == nil && len(text) > 0
	case "mktemp":
		// Any name will do: what matters is that the file holds nothing yet.
		return "/tmp/tmp.XXXXXXXXXX\n", true
	case "git":
		return revParse(c)
	case "which", "dirname", "basename", "realpath", "readlink":
		return pathOutput(c)
	}
	return "", false
}

// revParse predicts the calls of git rev-parse that print where the repository is.
func revParse(c *Command) (string, bool) {
	if c.Dir == "" || c.Remote || len(c.Args) != 3 || c.Args[1].Text != "rev-parse" {
		return "", false
	}
	var dir string
	switch c.Args[2].Text {
	case "--show-toplevel":
		dir = git.WorkTree(c.Dir)
	case "--git-dir", "--absolute-git-dir":
		if top := git.WorkTree(c.Dir); top != "" {
			dir = git.Dir(top)
		}
	}
	return dir + "\n", dir != ""
}

// pathOutput predicts the commands that turn one path into another.
func pathOutput(c *Command) (string, bool) {
	f := Syntax{}.Parse(c.Args[1:])
	if len(f.Operands) != 1 || !f.Operands[0].Known {
		return "", false
	}
	switch name := f.Operand(0); c.Name {
	case "which":
		return "/usr/bin/" + name + "\n", true
	case "dirname":
		return filepath.Dir(filepath.Clean(name)) + "\n", true
	case "basename":
		return filepath.Base(name) + "\n", true
	}
	path, ok := c.Path(f.Operands[0])
	if target, err := filepath.EvalSymlinks(path); ok && err == nil {
		path = target
	}
	return path + "\n", ok
}

func echo(args []Word) string {
	escapes, end := false, "\n"
	for len(args) > 0 && isEchoFlag(args[0].Text) {
		escapes = escapes || strings.Contains(args[0].Text, "e")
		if strings.Contains(args[0].Text, "n") {
			end = ""
		}
		args = args[1:]
	}
	text := joinRaw(args)
	if escapes {
		text = unescape(text)
	}
	return text + end
}

// isEchoFlag reports whether echo takes arg for flags. It prints any other argument that starts with a dash.
func isEchoFlag(arg string) bool {
	letters, ok := strings.CutPrefix(arg, "-")
	return ok && letters != "" && strings.Trim(letters, "neE") == ""
}

// unescape resolves C-style backslash escapes.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	// With no arguments, Format leaves % alone.
	out, _, err := expand.Format(&expand.Config{}, s, nil)
	if err != nil {
		return s
	}
	return out
}

// printf predicts printf, which repeats its format until the arguments are used up.
func printf(args []Word) (string, bool) {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 || args[0].Text == "-v" || hasWideField(args[0].Text) {
		return "", false
	}
	var out strings.Builder
	for rest := listVar(args[1:]).List; out.Len() <= maxValue; {
		text, used, err := expand.Format(&expand.Config{}, args[0].raw, rest)
		if err != nil {
			return "", false
		}
		out.WriteString(text)
		rest = rest[used:]
		if used == 0 || len(rest) == 0 {
			break
		}
	}
	return out.String(), true
}

// hasWideField reports whether a format has a width that could pad the output to megabytes.
func hasWideField(format string) bool {
	const maxDigits = 3
	for _, spec := range strings.Split(format, "%")[1:] {
		if len(spec)-len(strings.TrimLeft(spec, "-+ 0123456789")) > maxDigits {
			return true
		}
	}
	return false
}

// outputOf returns what the commands print, one after another, with marks for the unknown parts.
func outputOf(commands []*Command) string {
	var text strings.Builder
	for _, c := range commands {
		text.WriteString(c.output)
	}
	return text.String()
}
