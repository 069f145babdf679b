// Package task finds the shell code that a command runs by name: a script of package.json, a target of a Makefile
// or a justfile, or a shell script on disk.
//
// It reads files and runs nothing, so its answer is an approximation. What only the task runner could work out,
// such as the result of one of make's functions, is left as an unknown word.
package task

import (
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Task is shell code that a command runs.
type Task struct {
	// Name is the script, target or file that the command asks for.
	Name string
	// Dir is the directory in which the code starts.
	Dir  string
	Code string
	// Params are the positional parameters from $0 on, if they are known.
	Params []shell.Word
	// Prerequisites are the targets that make brings up to date before this one.
	Prerequisites []string
	// IsPartial is set if Code leaves out the recipe of a file that exists, which make may run all the same.
	IsPartial bool
	// IsFile is set for a script on disk, which often holds several jobs and picks one by its arguments.
	IsFile bool
}

// A Reader returns the text of a file, or "" if there is none or it must not be read.
type Reader func(path string) string

// unknown is shell code for a word that is known only when it runs.
const unknown = "$(unknown)"

// Find returns the tasks that c runs, in order. It reads nothing unless c is a task runner or a script.
func Find(c *shell.Command, read Reader) []Task {
	if c.Remote || c.Dir == "" || c.Inner > 0 || len(c.Args) == 0 {
		return nil
	}
	switch c.Name {
	case "make", "gmake":
		return makeTasks(c, read)
	case "just":
		return justTasks(c, read)
	case "npm", "pnpm", "yarn", "bun", "node", "turbo", "lerna", "run-s", "run-p", "npm-run-all":
		return packageTasks(c, read)
	case "concurrently", "hyperfine", "nodemon":
		return argumentTasks(c)
	case "composer", "deno":
		return manifestTasks(c, read)
	}
	return scriptFile(c, read)
}

// argumentTasks returns the command lines that a program, such as concurrently, takes as arguments.
func argumentTasks(c *shell.Command) (tasks []Task) {
	for _, w := range c.Own() {
		code := w.Text
		if script, isScript := strings.CutPrefix(code, "npm:"); isScript {
			code = "npm run " + script
		}
		if w.Known && strings.Contains(code, " ") {
			tasks = append(tasks, Task{Name: c.Name, Dir: c.Dir, Code: code})
		}
	}
	return tasks
}

// maxScript is the size of the largest script that is followed. A larger one, such as configure, is usually generated.
const maxScript = 64 << 10

// scriptFile returns the shell script that c runs or sources, if any.
func scriptFile(c *shell.Command, read Reader) []Task {
	params := c.Args
	isShell := programs.Shells.Has(c.Name) || c.Name == "source" || c.Name == "."
	if isShell {
		f := shell.Syntax{Values: "-o -O", Stop: true}.Parse(c.Own())
		if params = f.Operands; f.Has("-n -s -c") || len(params) == 0 {
			return nil
		}
	} else if !strings.Contains(params[0].Text, "/") || filepath.IsAbs(params[0].Text) && !isNamedAsScript(c.Name) {
		return nil // It is an installed program.
	}
	path, known := c.Path(params[0])
	if !known {
		return nil
	}
	if !isShell && !isNamedAsScript(path) {
		// A compiled program is ruled out by its first bytes, before the rest is read.
		start, _ := fsys.ReadUpTo(path, int64(len("#!/usr/bin/env bash\n")))
		if line, _, _ := strings.Cut(start, "\n"); !strings.HasPrefix(line, "#!") || !strings.Contains(line, "sh") {
			return nil
		}
	}
	code := read(path)
	if len(code) > maxScript {
		return nil
	}
	return []Task{{Name: filepath.Base(path), Dir: c.Dir, Code: code, Params: params, IsFile: true}}
}

func isNamedAsScript(path string) bool {
	ext := filepath.Ext(path)
	return ext == ".sh" || ext == ".bash" || ext == ".zsh"
}

// workDir returns the directory that the values of a flag such as -C lead to, one after another, or "".
func workDir(c *shell.Command, moves []shell.Word) string {
	at := shell.Command{Dir: c.Dir}
	for _, w := range moves {
		at.Dir, _ = at.Path(w)
	}
	return at.Dir
}

// readFirst returns the text of the first of the named files in dir that has any.
func readFirst(read Reader, dir string, names ...string) string {
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if text := read(name); text != "" {
			return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
		}
	}
	return ""
}

// readNearest is like [readFirst] for the nearest directory, at or above dir, that has such a file.
func readNearest(read Reader, dir string, names ...string) (text, foundIn string) {
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if text = readFirst(read, dir, names...); text != "" || dir == "/" {
			break
		}
	}
	return text, dir
}

// A sequence joins commands that each get a shell of their own, and stop at the first that fails.
type sequence struct{ strings.Builder }

func (s *sequence) add(code string) {
	if code = strings.TrimSpace(code); code == "" || code[0] == '#' {
		return
	}
	if s.Len() > 0 {
		s.WriteString(" &&\n")
	}
	s.WriteString("( " + code + "\n)")
}

// addRecipeLine adds a line of make's or just's, whose leading @ and + change nothing, and whose - ignores a failure.
func (s *sequence) addRecipeLine(line string) {
	code := strings.TrimLeft(line, "@+- \t")
	if ignoresFailure := strings.Contains(line[:len(line)-len(code)], "-"); ignoresFailure && code != "" {
		code += "\ntrue"
	}
	s.add(code)
}
