package outgoing

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/shell"
)

// A Publish is a call of a package manager that uploads a package.
type Publish struct {
	command *shell.Command
	upload  *programs.Upload
	flags   shell.Flags
	// operands follow the verb.
	operands []string
}

// PublishOf returns the upload that c makes, or nil.
func PublishOf(c *shell.Command) *Publish {
	name, operands := c.Target()
	m := programs.FindManager(name)
	upload := programs.FindUpload(name)
	if m == nil || upload == nil || m.Verb(operands) != upload.Verb {
		return nil
	}
	f := shell.Syntax{Values: upload.Values + " " + upload.Selects}.Parse(c.Args[1:])
	if f.Has("--dry-run -h --help") {
		return nil
	}
	operands = shell.Texts(f.Operands)
	return &Publish{command: c, upload: upload, flags: f, operands: operands[slices.Index(operands, upload.Verb)+1:]}
}

// Dir is where the command runs.
func (p *Publish) Dir() string { return p.command.Dir }

// Name is the command for messages, such as "npm publish".
func (p *Publish) Name() string { return p.upload.Name + " " + p.upload.Verb }

// RunsScripts reports whether the package's scripts run, and may change its files, after the command has started.
func (p *Publish) RunsScripts() bool { return p.upload.RunsScripts }

// Built returns the archives that the call uploads, if they exist already.
func (p *Publish) Built() (files []string) {
	if p.upload.Pack != nil && !p.isArchive() {
		return nil
	}
	patterns := p.operands
	if len(patterns) == 0 && p.upload.Dist != "" {
		dist := p.upload.Dist
		if dir, ok := p.flags.Value("--dist-dir"); ok {
			dist = dir.Text
		}
		if dir, ok := p.flags.Value("-C --directory -P --project"); ok && p.upload.Selects.Has("--directory") {
			dist = In(dir.Text, dist)
		}
		patterns = []string{dist + "/*"}
	}
	for _, pattern := range patterns {
		files = append(files, expand(pattern, p.Dir())...)
	}
	return files
}

// isArchive reports whether a manager that can pack is given a package that is packed already.
func (p *Publish) isArchive() bool {
	if p.upload.PackFlag != "" {
		return !p.flags.Has(p.upload.PackFlag)
	}
	return len(p.operands) > 0 && len(expand(p.operands[0], p.Dir())) > 0
}

// Pack returns a command that leaves below the directory out what the call would upload, and uploads nothing.
// The manager's own rules then decide what a package holds. It returns nil if [Publish.Built] says it all.
func (p *Publish) Pack(out string) (argv []string, dir string) {
	u := p.upload
	if u.Pack == nil || p.isArchive() {
		return nil, ""
	}
	var selection []string
	for _, f := range p.flags.List {
		switch {
		case u.Selects.Has(f.Name):
			selection = append(selection, f.Name, f.Value.Text)
		case u.SelectsAll.Has(f.Name):
			selection = append(selection, f.Name)
		}
	}
	dir = p.Dir()
	if len(p.operands) > 0 {
		dir = filepath.Clean(In(dir, p.operands[0]))
	}
	if u.OutIsFile {
		out += "/package.tgz"
	}
	program := p.command.Args[0].Text
	if strings.Contains(program, "/") {
		program = In(p.Dir(), program)
	}
	if u.InEach != "" && len(selection) > 0 {
		return slices.Concat([]string{program}, selection, []string{u.InEach, program}, u.Pack, []string{out}), dir
	}
	return slices.Concat([]string{program}, u.Pack, []string{out}, selection), dir
}
