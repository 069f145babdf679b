package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// This file finds the files that a command names. secretaccess.go judges each access to one.

// nowhere stands for a directory that guard cannot see. In it only a file's name can show that it is protected.
const nowhere = "/nonexistent"

// secretFiles checks what the command does to each file that it names.
func (x *check) secretFiles() {
	list := uses(x.cmd)
	broadGlob := "" // the last glob that was found to be broad
	for i, u := range list {
		// Like grep -r, a search through a broad glob runs, and the sandbox refuses the protected files in it.
		glob := u.path.Pattern
		if glob != "" && (u.how == searches || u.how == mayLoad) {
			firstMatch := i == 0 || list[i-1].path.Pattern != glob
			if glob == broadGlob || firstMatch && x.isBroadGlob(glob, list[i:]) {
				broadGlob = glob
				continue
			}
		}
		x.use(u)
		if x.denied() {
			return
		}
	}
	x.foundFiles(list)
	x.storeListing()
}

// isBroadGlob reports whether a glob is not aimed at protected files:
// its last element starts with a wildcard, and one of its matches in list is an ordinary file.
func (x *check) isBroadGlob(glob string, list []use) bool {
	name := strings.TrimPrefix(filepath.Base(glob), ".")
	if name != "" && !strings.ContainsAny(name[:1], "*?[") {
		return false
	}
	return slices.ContainsFunc(list, func(u use) bool {
		return u.path.Pattern == glob && x.judge(x.locate(u.path)).Kind == policy.None
	})
}

// storeListing checks a search for every file in a credential store.
func (x *check) storeListing() {
	var roots []shell.Word
	switch x.cmd.Name {
	case "find":
		if find := shell.ParseFind(x.cmd); !find.Filtered {
			roots = find.Roots
		}
	case "rg":
		f := shell.Syntax{Values: programs.RipgrepText}.Parse(x.cmd.Own())
		if f.Has("--files") {
			roots = f.Operands
		}
	}
	for _, w := range roots {
		if m := x.judge(x.locate(w)); m.Kind == policy.Store {
			x.report(SecretList, x.it()+" would search all of "+x.describe(m))
		}
	}
}

// foundFiles checks the files that a find command hands to this one: by the names that it looks for,
// or if it has none, by the directories that it starts in.
func (x *check) foundFiles(list []use) {
	for _, u := range list {
		find, from := findSource(u.path)
		if from == nil || u.how == mayLoad {
			continue
		}
		for _, name := range find.Names {
			path := filepath.Join(nowhere, strings.TrimSuffix(name, "*"))
			x.use(use{path: shell.Literal(path), how: u.how})
		}
		if len(find.Names) > 0 {
			continue
		}
		for _, root := range find.Roots {
			if path, known := from.Path(root); known && x.judge(path).Kind != policy.None {
				x.use(use{path: shell.Literal(path), how: u.how})
			}
		}
	}
}

// locate returns the path that w names. If that is not known, it returns a stand-in with the same ending.
func (x *check) locate(w shell.Word) string {
	if path, ok := x.cmd.Path(w); ok {
		if strings.Contains(w.Text, "..") && !filepath.IsAbs(w.Text) {
			return x.cmd.Dir + "/" + w.Text // The kernel applies .. after a symlink.
		}
		return path
	}
	first, rest, _ := strings.Cut(w.Text, "/")
	unknownStart := w.Prefix() == ""
	switch {
	case first == "~", unknownStart && strings.HasPrefix(rest, "."): // $dir/.ssh is probably in a home directory.
		return filepath.Join(x.Policy.Home, rest)
	case x.cmd.Remote || unknownStart:
		return filepath.Join(nowhere, w.Text)
	case filepath.IsAbs(w.Text):
		return w.Text
	case x.cmd.Dir == "":
		return filepath.Join(nowhere, w.Text)
	}
	return filepath.Join(x.cmd.Dir, w.Text)
}

// judge returns what the policy says about path. It asks once for each path.
func (x *check) judge(path string) policy.Match {
	if m, asked := x.judged[path]; asked {
		return m
	}
	m := x.Policy.Judge(path)
	remember(&x.judged, path, m)
	return m
}
