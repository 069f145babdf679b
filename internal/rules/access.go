package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// Short names for what a command does to a file. [programs.Access] explains each.
const (
	ignores  = programs.Ignores
	reads    = programs.Reads
	searches = programs.Searches
	sources  = programs.Sources
	mayLoad  = programs.MayLoad
	mounts   = programs.Mounts
	writes   = programs.Writes
	seeds    = programs.Seeds
	removes  = programs.Removes
	chmods   = programs.Chmods
)

// A use is one file that a command names, and what the command does to it.
type use struct {
	path shell.Word
	how  programs.Access
}

// each returns the same use of each of the paths.
func each(paths []shell.Word, how programs.Access) []use {
	list := make([]use, len(paths))
	for i, path := range paths {
		list[i] = use{path: path, how: how}
	}
	return list
}

// uses lists the files that c names in its redirections and arguments.
func uses(c *shell.Command) []use {
	var list []use
	for _, r := range c.Redirects {
		how := writes
		if !r.Write {
			how = reads
		} else if printsFile(c) {
			how = seeds
		}
		list = append(list, use{path: r.Path, how: how})
	}
	return append(list, argumentUses(c)...)
}

// printsFile reports whether c, which has its output redirected, prints a file's content, as cat FILE does.
func printsFile(c *shell.Command) bool {
	hasInputFile := len(c.Args) > 1 || len(c.Redirects) > 1
	return programs.Filters.Has(c.Name) && c.Stdin.Text == "" && hasInputFile
}

// argumentUses lists the files that c names in its own arguments.
func argumentUses(c *shell.Command) []use {
	args := c.Own()
	if len(args) == 0 {
		return nil
	}
	p := programs.FindFileUser(c.Name)
	if p == nil {
		return unknownUses(args)
	}
	switch p.Grammar {
	case programs.SourceArgs:
		return each(args[:1], p.Access)
	case programs.CopyArgs:
		return copyUses(p, c)
	case programs.DDArgs:
		return ddUses(args)
	case programs.ZipArgs:
		return zipUses(p, args)
	case programs.WebArgs:
		return webUses(p, args)
	case programs.ContainerArgs:
		return containerUses(p, args)
	case programs.GitArgs:
		return gitUses(c)
	}
	return operandUses(p, args)
}

// syntaxOf returns how a program reads its flags.
func syntaxOf(p *programs.FileUser) shell.Syntax {
	syntax := shell.Syntax{Values: p.Values()}
	if p.InPlace != "" {
		syntax.Attached = "-i" // sed -i.bak
	}
	return syntax
}

// programSyntax returns how a program that is in the table reads its flags.
func programSyntax(name string) shell.Syntax { return syntaxOf(programs.FindFileUser(name)) }

// operandUses is for the programs whose operands are files.
func operandUses(p *programs.FileUser, args []shell.Word) []use {
	if p.Access == ignores {
		return nil
	}
	syntax := syntaxOf(p)
	f := syntax.Parse(args)
	if f.Has(p.ListsOnly) {
		return nil
	}
	files := f.Operands
	if p.Grammar == programs.JQArgs {
		files = jqOperands(args, syntax)
	}
	if p.PatternFlags != "" && !f.Has(p.PatternFlags) && len(files) > 0 {
		files = files[1:]
	}
	for _, glob := range f.Values(p.Include) {
		// grep -r --include=.env asks for the file by name, which *.go and !.env do not.
		if !strings.HasPrefix(glob.Text, "*") && !strings.HasPrefix(glob.Text, "!") {
			files = append(files, glob)
		}
	}
	how := p.Access
	if f.Has(p.InPlace) {
		how = writes
	} else if f.Has(p.Prints) {
		how = reads
	}
	return slices.Concat(each(files, how), each(f.Values(p.In), reads), each(f.Values(p.Out), writes))
}

// jqOperands returns the filter and then the files, leaving out yq's subcommand and the pairs of --arg.
func jqOperands(args []shell.Word, syntax shell.Syntax) []shell.Word {
	const (
		filePairs words.List = "--rawfile --slurpfile"
		textPairs words.List = "--arg --argjson"
		yqVerbs   words.List = "e eval ea eval-all"
	)
	var rest, files []shell.Word
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case filePairs.Has(text) && i+2 < len(args):
			files = append(files, args[i+2])
			i += 2
		case textPairs.Has(text):
			i += 2
		case i > 0 || !yqVerbs.Has(text):
			rest = append(rest, args[i])
		}
	}
	return append(syntax.Parse(rest).Operands, files...)
}

func copyUses(p *programs.FileUser, c *shell.Command) []use {
	f, ok := parseCopy(syntaxOf(p), c)
	if !ok {
		return nil
	}
	from, to := f.from, f.to

	var list []use
	// A symlink exposes nothing, because its target stays protected.
	if makesSymlinks := p.Links && f.Has("-s --symbolic"); !makesSymlinks {
		list = sourceUses(p, from)
	}
	switch {
	case f.Has("-n --no-clobber --ignore-existing") && !p.Links: // To ln, -n means something else.
	case !f.intoDir:
		list = append(list, use{path: to, how: seeds})
	default:
		for _, w := range from {
			target := filepath.Join(to.Text, filepath.Base(w.Text))
			list = append(list, use{path: shell.Literal(target), how: seeds})
		}
	}
	return list
}

// sourceUses says what a copy does to the files that it copies from.
func sourceUses(p *programs.FileUser, from []shell.Word) (list []use) {
	for _, w := range from {
		if _, path, hasHost := w.Cut(":"); hasHost && p.RemotePaths {
			w = path
		}
		list = append(list, use{path: w, how: reads})
		if p.Moves {
			list = append(list, use{path: w, how: removes})
		}
	}
	return list
}

func ddUses(args []shell.Word) (list []use) {
	for _, w := range args {
		switch key, value, _ := w.Cut("="); key.Text {
		case "if":
			list = append(list, use{path: value, how: reads})
		case "of":
			list = append(list, use{path: value, how: writes})
		}
	}
	return list
}

func zipUses(p *programs.FileUser, args []shell.Word) []use {
	startsExcluded := func(w shell.Word) bool { return w.Text == "-x" || w.Text == "--exclude" }
	if i := slices.IndexFunc(args, startsExcluded); i >= 0 {
		args = args[:i]
	}
	return each(syntaxOf(p).Parse(args).Operands, p.Access)
}

// gitUses lists the files of the work tree whose content git would print or record.
func gitUses(c *shell.Command) (list []use) {
	g := c.Git()
	moved := g.Global.Has("-C")
	if moved && g.Dir == "" {
		return nil
	}
	locate := func(w shell.Word) shell.Word {
		if moved && w.Known && w.Text != "" && !filepath.IsAbs(w.Text) {
			return shell.Literal(filepath.Join(g.Dir, w.Text))
		}
		return w
	}
	isOnDisk := func(operand string) bool {
		path, known := c.Path(locate(shell.Literal(operand)))
		return !known || exists(path)
	}
	for _, i := range g.FilesRead(isOnDisk) {
		list = append(list, use{path: locate(c.Args[1+i]), how: mayLoad})
	}
	for _, o := range g.Named("-F --file -f --contents") {
		list = append(list, use{path: locate(c.GitValue(o)), how: mayLoad})
	}
	return list
}

func webUses(p *programs.FileUser, args []shell.Word) []use {
	f := syntaxOf(p).Parse(args)
	sent := f.Values(programs.WebUploads)
	for _, w := range slices.Concat(f.Values(programs.WebData), f.Operands) {
		if path, ok := attachedFile(w); ok {
			sent = append(sent, path)
		}
	}
	keys, saved := f.Values(programs.WebKeys), f.Values(programs.WebDownloads)
	return slices.Concat(each(sent, reads), each(keys, mayLoad), each(saved, writes))
}

// attachedFile finds the file in @path, name=@path, name=<path and file://path. Otherwise it returns w and false.
func attachedFile(w shell.Word) (shell.Word, bool) {
	for _, sep := range [...]string{"file://", "fileb://", "@", "=<"} {
		if before, path, ok := w.Cut(sep); ok && !strings.ContainsAny(before.Text, ` "'/:`) {
			path, _, _ = path.Cut(";") // curl -F 'f=@path;type=text/plain'
			return path, true
		}
	}
	return w, false
}

func containerUses(p *programs.FileUser, args []shell.Word) []use {
	f := syntaxOf(p).Parse(args)
	list := each(f.Values("--env-file"), mayLoad)
	for _, volume := range f.Values("-v --volume") {
		if host, _, ok := volume.Cut(":"); ok {
			list = append(list, use{path: host, how: mounts})
		}
	}
	for _, spec := range f.Values("--mount --secret") {
		list = append(list, each(mountSources(spec), mounts)...)
	}
	if i := slices.Index(shell.Texts(f.Operands), "cp"); i >= 0 && i+2 < len(f.Operands) {
		from := f.Operands[i+1]
		if _, inContainer, ok := from.Cut(":"); ok {
			from = inContainer
		}
		list = append(list, use{path: from, how: reads})
	}
	return list
}

// mountSources returns the host's paths in a value such as type=bind,src=PATH,dst=/app.
func mountSources(spec shell.Word) (paths []shell.Word) {
	for more := true; more; {
		var field shell.Word
		field, spec, more = spec.Cut(",")
		if key, path, _ := field.Cut("="); key.Text == "src" || key.Text == "source" {
			paths = append(paths, path)
		}
	}
	return paths
}

// unknownUses takes every argument for a file that may be loaded, unless the flag before it says otherwise.
func unknownUses(args []shell.Word) (list []use) {
	const textFlagParts words.List = "exclude ignore message title name glob pattern filter skip"
	flag := ""
	for _, w := range args {
		if strings.HasPrefix(w.Text, "-") && !strings.Contains(w.Text, "=") {
			flag = w.Text
			continue
		}
		// In --set=key=VALUE, all that comes before the value counts as the flag.
		for strings.Contains(w.Text, "=") && !strings.Contains(w.Text, " ") {
			var key shell.Word
			key, w, _ = w.Cut("=")
			flag += key.Text
		}
		isText := flag == "-m" || flag == "-k" || textFlagParts.Any(flag, strings.Contains)
		if !isText {
			path, _ := attachedFile(w)
			list = append(list, use{path: path, how: mayLoad})
		}
		flag = ""
	}
	return list
}
