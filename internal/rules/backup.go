package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// backupPrograms can keep a whole copy of files, as cp does.
const backupPrograms words.List = "tar gtar bsdtar zip rsync sqlite3"

// backup returns the paths of which c, one of those programs, keeps all, and where it keeps them.
// It returns none for a call with a flag that may leave something out.
func backup(c *shell.Command) (from []shell.Word, to shell.Word) {
	switch c.Name {
	case "sqlite3":
		if args := c.Own(); len(args) == 2 && strings.HasPrefix(args[1].Text, ".backup ") && args[1].Known {
			return args[:1], shell.Literal(strings.Trim(strings.TrimPrefix(args[1].Text, ".backup "), `'"`))
		}
	case "zip":
		f := shell.Syntax{}.Parse(c.Own())
		if f.Has("-r") && hasOnly(f, "-r -q -v -y -9") && len(f.Operands) > 1 {
			return f.Operands[1:], f.Operands[0]
		}
	case "rsync":
		f := shell.Syntax{}.Parse(c.Own())
		isWhole := f.Has("-a --archive -r --recursive") &&
			hasOnly(f, "-a --archive -r --recursive -v --verbose -q -z -h -P --progress")
		if isWhole && len(f.Operands) == 2 {
			return f.Operands[:1], f.Operands[1]
		}
	default:
		f := tarFlags(c)
		archive, _ := f.Value("-f --file")
		isWhole := f.Has("-c --create") && hasOnly(f, "-c --create -f --file -v -p -a -z -j -J --gzip --zstd")
		if isWhole && archive.Text != "-" {
			return f.Operands, archive
		}
	}
	return nil, shell.Word{}
}

// backups returns the copies that [backup] finds, as far as their paths are known.
func backups(c *shell.Command) (list []transfer) {
	sources, target := backup(c)
	to, known := c.Path(target)
	if !known || filepath.Dir(to) == "/dev" {
		return nil
	}
	for _, w := range sources {
		if from, known := c.Path(w); known {
			list = append(list, transfer{from: from, to: to})
		}
	}
	return list
}

// hasOnly reports whether every flag is one of names.
func hasOnly(f shell.Flags, names words.List) bool {
	return !slices.ContainsFunc(f.List, func(flag shell.Flag) bool { return !names.Has(flag.Name) })
}

// tarFlags parses the arguments of tar, whose first flags need no dash.
func tarFlags(c *shell.Command) shell.Flags {
	args := slices.Clone(c.Own())
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
		args[0] = shell.Literal("-" + args[0].Text)
	}
	return programSyntax("tar").Parse(args)
}
