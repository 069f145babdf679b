package shell

import (
	"encoding/base64"
	"path/filepath"
	"strings"

	"guard/internal/fsys"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// builtin applies what c does to the shell's own state.
func (a *analyzer) builtin(c *Command, sc scope) {
	st, args := sc.state, c.Args[1:]
	switch c.Name {
	case "pushd":
		st.pushed = append(st.pushed, st.dir)
		a.chdir(args, sc)
	case "cd":
		a.chdir(args, sc)
	case "popd":
		st.dir = ""
		if n := len(st.pushed); n > 0 {
			st.dir, st.pushed = st.pushed[n-1], st.pushed[:n-1]
		}
	case "unset":
		for _, name := range (Syntax{}).Parse(args).Operands {
			st.set(name.Text, expand.Variable{})
		}
	case "set":
		f := Syntax{Values: "-o", Stop: true}.Parse(args)
		st.errexit = st.errexit || f.Has("-e")
		if f.Dash == 0 {
			st.set("@", listVar(f.Operands))
		}
	case "shift":
		if v := st.get("@"); len(v.List) > 0 && len(args) == 0 {
			v.List = v.List[1:]
			st.set("@", v)
		}
	case "read", "mapfile", "readarray":
		// Each line keeps the origin of the input, so that rules know a find's results.
		value := unknown
		for _, from := range c.Stdin.From {
			value += from.mark()
		}
		names := Syntax{Values: "-d -n -N -p -u"}.Parse(args).Operands
		if line := strings.TrimSpace(c.Stdin.raw); c.Stdin.Known && line != "" && len(names) == 1 && !strings.Contains(line, "\n") {
			value = line
		}
		for _, name := range names {
			st.set(name.Text, stringVar(value))
		}
	}
}

func (a *analyzer) variable(name string, sc scope) Word {
	return a.word((&expansion{a: a, sc: sc}).lookup(name).Str)
}

func (a *analyzer) chdir(args []Word, sc scope) {
	var target Word
	switch f := (Syntax{}).Parse(args); {
	case len(f.Operands) == 0:
		target = a.variable("HOME", sc)
	case f.Operand(0) == "-":
		target = a.variable("OLDPWD", sc)
	default:
		target = f.Operands[0]
	}
	if sc.remote {
		return
	}
	if sc.state.dir != "" {
		sc.state.set("OLDPWD", stringVar(sc.state.dir))
	}
	if sc.state.dir, _ = resolve(sc.state.dir, target); len(sc.state.dir) > fsys.MaxPath {
		sc.state.dir = ""
	}
}

// predict returns the output of the few commands for which it follows from the arguments.
func predict(c *Command) (string, bool) {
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
		return c.Stdin.raw, c.Stdin.raw != "" && (len(args) == 0 || len(args) == 1 && args[0].Text == "-")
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
		if c.Dir != "" && joinRaw(args) == "rev-parse --show-toplevel" {
			top := fsys.FindUp(c.Dir, ".git")
			return top + "\n", top != ""
		}
	case "which", "dirname", "basename", "realpath", "readlink":
		return pathOutput(c)
	}
	return "", false
}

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
	for len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == "" {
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
		if rest = rest[used:]; used == 0 || len(rest) == 0 {
			break
		}
	}
	return out.String(), true
}

// hasWideField reports a run of digits long enough to pad the output to megabytes.
func hasWideField(format string) bool {
	const maxDigits = 3
	for _, spec := range strings.Split(format, "%")[1:] {
		if len(spec)-len(strings.TrimLeft(spec, "-+ 0123456789")) > maxDigits {
			return true
		}
	}
	return false
}

// quote returns w as shell source, keeping its marks.
func quote(w Word) string {
	if q, err := syntax.Quote(w.raw, syntax.LangBash); err == nil {
		return q
	}
	return unknown
}
