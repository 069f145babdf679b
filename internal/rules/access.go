package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// An access is what a command does to a file that it names.
type access uint8

const (
	ignores  access = iota // looks at the name or the metadata at most
	reads                  // prints, copies or sends the content
	searches               // reads, and goes on when one file among many is unreadable
	sources                // runs it in the shell
	mayLoad                // hands it to a program that guard does not know
	mounts                 // gives it to a daemon outside the sandbox
	writes
	seeds // writes a copy of another file
	removes
	chmods
)

// A use is one file that a command names.
type use struct {
	path shell.Word
	how  access
}

// A fileProgram says what a program does with its operands.
type fileProgram struct {
	names   words.List
	how     access
	text    words.List // flags whose value is no file
	in      words.List // flags whose value is read
	out     words.List // flags whose value is written
	program words.List // if set, the first operand is a pattern or program unless one of these flags is given
	inPlace words.List // flags with which the operands are written
}

const (
	grepText words.List = "-e --regexp -A -B -C -m -d -D --max-count --context --after-context --before-context --include --exclude --exclude-dir --label"
	rgText   words.List = "-e --regexp -A -B -C -m -M -j -g --glob --iglob -t --type -T --type-not -r --replace --max-count --max-depth --context --ignore --ignore-dir -G"
)

var filePrograms = [...]fileProgram{
	{how: ignores, names: "ls ll la dir eza exa lsd tree stat test [ [[ du df file touch mkdir rmdir cd pushd echo printf print basename dirname " +
		"realpath readlink namei which type whereis man find fd fdfind locate lsof fuser getfacl lsattr inotifywait true false : " +
		"export local declare typeset readonly unset alias read set guard direnv mktemp sleep kill"},
	{how: ignores, names: "ssh sftp ssh-add ssh-keygen ssh-copy-id ssh-agent autossh mosh"},
	{how: reads, names: "cat tac nl more less most bat batcat zcat bzcat xzcat zless xxd od hexdump hd strings base64 base32 basenc uuencode rev " +
		"uniq paste join comm column fold fmt pr expand unexpand diff sdiff diff3 colordiff delta cmp pbcopy xclip xsel wl-copy " +
		"gzip bzip2 xz zstd split csplit look pv view code open xdg-open get-content gc"},
	{how: reads, names: "head tail", text: "-n -c --lines --bytes"},
	{how: reads, names: "cut", text: "-d -f -c -b"},
	{how: reads, names: "sort shuf iconv", text: "-k -t -f", out: "-o --output"},
	{how: reads, names: "tar gtar bsdtar", text: "--exclude -C --directory --transform", in: "-T --files-from", out: "-f --file"},
	{how: reads, names: "7z 7za rar"},
	{how: searches, names: "wc md5sum md5 sha1sum sha256sum sha512sum shasum cksum b2sum"},
	{how: searches, names: "grep egrep fgrep zgrep ggrep ugrep", text: grepText, in: "-f --file", program: "-e --regexp -f --file"},
	{how: searches, names: "rg ag ack", text: rgText, in: "-f --file", program: "-e --regexp -f --file --files"},
	{how: reads, names: "sed gsed", text: "-e --expression", in: "-f --file", program: "-e --expression -f --file", inPlace: "-i --in-place"},
	{how: reads, names: "awk gawk mawk nawk", text: "-F -v -e", in: "-f --file", program: "-f --file -e"},
	{how: reads, names: "jq yq gojq jaq", text: "--indent", in: "-f --from-file", program: "-f --from-file", inPlace: "-i --inplace"},
	{how: mayLoad, names: "perl ruby", text: "-e -E", inPlace: "-i"},
	{how: writes, names: "tee sponge ed ex vi vim nvim nano emacs dos2unix unix2dos patch set-content add-content out-file"},
	{how: writes, names: "truncate", text: "-s --size -r --reference"},
	{how: removes, names: "rm unlink shred srm trash trash-put remove-item"},
	{how: chmods, names: "chmod chown chgrp chattr setfacl"},
}

// uses lists the files that c names, and what it does with each.
func uses(c *shell.Command) []use {
	var list []use
	for _, r := range c.Redirects {
		switch {
		case !r.Write:
			list = append(list, use{r.Path, reads})
		case copiesFile(c):
			list = append(list, use{r.Path, seeds})
		default:
			list = append(list, use{r.Path, writes})
		}
	}
	return append(list, argumentUses(c)...)
}

// copiesFile reports a command such as cat FILE, whose output is a file's content.
func copiesFile(c *shell.Command) bool {
	return words.List("cat sed grep envsubst").Has(c.Name) && c.Stdin.Text == "" && (len(c.Args) > 1 || len(c.Redirects) > 1)
}

func argumentUses(c *shell.Command) []use {
	args := c.Own()
	if len(args) == 0 {
		return nil
	}
	switch c.Name {
	case "source", ".":
		return []use{{args[0], sources}}
	case "cp", "mv", "install", "ln", "rsync", "scp", "ditto", "copy-item":
		return copyUses(c)
	case "dd":
		return ddUses(args)
	case "zip":
		i := slices.IndexFunc(args, func(w shell.Word) bool { return w.Text == "-x" || w.Text == "--exclude" })
		if i >= 0 {
			args = args[:i]
		}
		return each(shell.Syntax{}.Parse(args).Operands, reads)
	case "curl", "wget", "http", "https", "xh":
		return webUses(c)
	case "docker", "podman", "nerdctl":
		return dockerUses(args)
	case "git":
		f := shell.GitSyntax().Parse(args)
		if !words.List("add diff blame hash-object apply config grep").Has(f.Operand(0)) || f.Has("-C") {
			return nil
		}
		return each(shell.Syntax{Values: "-e"}.Parse(f.Operands[1:]).Operands, mayLoad)
	}
	for i := range filePrograms {
		if p := &filePrograms[i]; p.names.Has(c.Name) {
			return p.uses(args)
		}
	}
	return unknownUses(args)
}

func each(paths []shell.Word, how access) []use {
	list := make([]use, len(paths))
	for i, path := range paths {
		list[i] = use{path, how}
	}
	return list
}

func (p *fileProgram) uses(args []shell.Word) []use {
	if p.how == ignores {
		return nil
	}
	syntax := shell.Syntax{Values: p.text + " " + p.in + " " + p.out}
	if p.inPlace != "" {
		syntax.Attached = "-i"
	}
	f := syntax.Parse(args)
	operands, how := f.Operands, p.how
	if p.names.Has("jq") {
		operands = jqOperands(args, syntax)
	}
	if p.program != "" && !f.Has(p.program) && len(operands) > 0 {
		operands = operands[1:]
	}
	if f.Has("--files") {
		return nil
	}
	if f.Has(p.inPlace) {
		how = writes
	} else if how == mayLoad && f.Has("-n -p") {
		how = reads
	}
	if how == searches {
		// grep -r --include=.env asks for the file by name.
		operands = append(operands, slices.DeleteFunc(f.Values("--include -g --glob"), func(w shell.Word) bool {
			return strings.HasPrefix(w.Text, "!") || strings.HasPrefix(w.Text, "*")
		})...)
	}
	return slices.Concat(each(operands, how), each(f.Values(p.in), reads), each(f.Values(p.out), writes))
}

// jqOperands returns the filter and then the files, leaving out yq's subcommand and the pairs of --arg.
func jqOperands(args []shell.Word, syntax shell.Syntax) []shell.Word {
	var rest, files []shell.Word
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case i+2 < len(args) && words.List("--rawfile --slurpfile").Has(text):
			files, i = append(files, args[i+2]), i+2
		case text == "--arg" || text == "--argjson":
			i += 2
		case i > 0 || !words.List("e eval ea eval-all").Has(text):
			rest = append(rest, args[i])
		}
	}
	return append(syntax.Parse(rest).Operands, files...)
}

func copySyntax(program string) shell.Syntax {
	switch program {
	case "rsync":
		return shell.Syntax{Values: "-e --rsh --exclude --include -f --filter --exclude-from --include-from --files-from --chmod --port --password-file --backup-dir"}
	case "scp":
		return shell.Syntax{Values: "-i -P -o -F -J -l -c -S"}
	}
	return shell.Syntax{Values: "-t --target-directory -m --mode -o --owner -g --group -S --suffix"}
}

func copyUses(c *shell.Command) []use {
	f := copySyntax(c.Name).Parse(c.Own())
	from := f.Operands
	to, intoDir := f.Value("-t --target-directory")
	if !intoDir {
		if len(from) < 2 {
			return nil
		}
		from, to = from[:len(from)-1], from[len(from)-1]
		if path, ok := c.Path(to); ok {
			intoDir = fsys.IsDir(path)
		}
	}
	var list []use
	for _, w := range from {
		// A symlink exposes nothing: its target stays protected.
		if c.Name == "ln" && f.Has("-s --symbolic") {
			continue
		}
		if _, path, remote := w.Cut(":"); remote && (c.Name == "scp" || c.Name == "rsync") {
			w = path
		}
		list = append(list, use{w, reads})
		if c.Name == "mv" {
			list = append(list, use{w, removes})
		}
	}
	switch {
	case f.Has("-n --no-clobber --ignore-existing") && c.Name != "ln":
	case !intoDir:
		list = append(list, use{to, seeds})
	default:
		for _, w := range from {
			list = append(list, use{shell.Literal(filepath.Join(to.Text, filepath.Base(w.Text))), seeds})
		}
	}
	return list
}

func ddUses(args []shell.Word) []use {
	var list []use
	for _, w := range args {
		switch key, value, _ := w.Cut("="); key.Text {
		case "if":
			list = append(list, use{value, reads})
		case "of":
			list = append(list, use{value, writes})
		}
	}
	return list
}

const (
	curlData words.List = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header --url-query"
	curlText words.List = "-X --request --url -u --user -A --user-agent -e --referer -w --write-out -m --max-time --connect-timeout " +
		"--retry --data-raw -b --cookie -c --cookie-jar -x --proxy --cacert --resolve -D"
	curlKeys words.List = "-E --cert --key -K --config --netrc-file"
)

func webSyntax(program string) shell.Syntax {
	switch program {
	case "curl":
		return shell.Syntax{Values: curlData + " " + curlText + " " + curlKeys + " -T --upload-file -o --output"}
	case "wget":
		return shell.Syntax{Values: "--post-file --body-file -i --input-file -O --output-document --method --header --post-data -P"}
	}
	return shell.Syntax{Values: "-a --auth -A --auth-type -o --output --session"}
}

func webUses(c *shell.Command) []use {
	f := webSyntax(c.Name).Parse(c.Own())
	sent := f.Values("-T --upload-file --post-file --body-file --input-file")
	for _, w := range slices.Concat(f.Values(curlData), f.Operands) {
		if path, ok := attachedFile(w); ok {
			sent = append(sent, path)
		}
	}
	return slices.Concat(each(sent, reads), each(f.Values(curlKeys), mayLoad), each(f.Values("-o --output -O --output-document"), writes))
}

// attachedFile finds the file in @path, name=@path, name=<path and file://path.
func attachedFile(w shell.Word) (shell.Word, bool) {
	for _, sep := range [...]string{"file://", "fileb://", "@", "=<"} {
		if before, path, ok := w.Cut(sep); ok && !strings.ContainsAny(before.Text, ` "'/:`) {
			path, _, _ = path.Cut(";")
			return path, true
		}
	}
	return w, false
}

func dockerUses(args []shell.Word) []use {
	f := shell.Syntax{Values: shell.ContainerValues}.Parse(args)
	list := each(f.Values("--env-file"), mayLoad)
	for _, volume := range f.Values("-v --volume") {
		if host, _, ok := volume.Cut(":"); ok {
			list = append(list, use{host, mounts})
		}
	}
	for _, rest := range f.Values("--mount --secret") {
		for more := true; more; {
			var field shell.Word
			field, rest, more = rest.Cut(",")
			if key, host, _ := field.Cut("="); key.Text == "src" || key.Text == "source" {
				list = append(list, use{host, mounts})
			}
		}
	}
	if i := slices.Index(shell.Texts(f.Operands), "cp"); i >= 0 && i+2 < len(f.Operands) {
		from := f.Operands[i+1]
		if _, inside, ok := from.Cut(":"); ok {
			from = inside
		}
		list = append(list, use{from, reads})
	}
	return list
}

// unknownUses takes every argument for a file that may be loaded, unless its flag says otherwise.
func unknownUses(args []shell.Word) []use {
	const notFile words.List = "exclude ignore message title name glob pattern filter skip"
	var list []use
	flag := ""
	for _, w := range args {
		if strings.HasPrefix(w.Text, "-") && !strings.Contains(w.Text, "=") {
			flag = w.Text
			continue
		}
		for strings.Contains(w.Text, "=") && !strings.Contains(w.Text, " ") {
			var key shell.Word
			key, w, _ = w.Cut("=")
			flag += key.Text
		}
		if flag != "-m" && flag != "-k" && !notFile.Any(flag, strings.Contains) {
			path, _ := attachedFile(w)
			list = append(list, use{path, mayLoad})
		}
		flag = ""
	}
	return list
}
