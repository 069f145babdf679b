package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// A deletion is how a command removes its targets.
type deletion struct {
	recursive, force bool
	selects          selector
}

// files checks deletes, and writes to devices.
func (x *check) files() {
	c := x.cmd
	for _, r := range c.Redirects {
		if r.Write {
			x.device(r.Path)
		}
	}
	switch name, _, _ := strings.Cut(c.Name, "."); name {
	case "rm", "grm", "srm":
		f := shell.Syntax{Long: "--recursive --force --help --version"}.Parse(c.Own())
		if !f.Has("--help --version") {
			x.delete(f.Operands, deletion{recursive: f.Has("-r -R --recursive"), force: f.Has("-f --force")})
		}
	case "rimraf", "remove-item":
		x.delete(shell.Syntax{Whole: true}.Parse(c.Own()).Operands, deletion{recursive: true})
	case "find":
		if find := shell.ParseFind(c); find.Delete {
			x.deleteFound(find, c, false)
		}
	case "shred":
		for _, w := range (shell.Syntax{Values: "-n --iterations -s --size --random-source"}).Parse(c.Own()).Operands {
			if path, ok := c.Path(w); !x.device(w) && (!ok || !x.scratch(path)) {
				x.report(FilesDelete, x.it()+" would overwrite "+w.Text+" beyond recovery")
			}
		}
	case "dd":
		for _, u := range ddUses(c.Own()) {
			if u.how == writes && !x.device(u.path) {
				x.overwrite(u.path)
			}
		}
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "blkdiscard", "wipefs", "sgdisk", "tee":
		f := shell.Syntax{}.Parse(c.Own())
		if name != "wipefs" && name != "sgdisk" || f.Has("-a --all -o -Z -z --zap-all --clear") {
			for _, w := range f.Operands {
				x.device(w)
			}
		}
	case "cp":
		if args := c.Own(); len(args) > 1 {
			x.device(args[len(args)-1])
		}
	case "diskutil":
		if args := c.Own(); len(args) > 1 && words.List("erase zero secureerase partitiondisk").Any(strings.ToLower(args[0].Text), strings.HasPrefix) {
			x.report(FilesDevice, x.it()+" would erase a disk")
		}
	case "chmod", "chown", "chgrp":
		f := shell.Syntax{}.Parse(c.Own())
		for _, w := range f.Operands {
			if path, ok := c.Path(w); ok && f.Has("-R --recursive") && systemPath(path) {
				x.report(FilesRuin, x.it()+" would change every file under "+path)
			}
		}
	case "rsync":
		x.rsync()
	}
}

// device reports a write to a disk, and whether w is one.
func (x *check) device(w shell.Word) bool {
	const disks words.List = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/"
	name, ok := strings.CutPrefix(filepath.Clean(w.Text), "/dev/")
	if ok = ok && (disks.Any(name, strings.HasPrefix) || w.Prefix() == "/dev/" && !w.Known); ok {
		x.report(FilesDevice, x.it()+" would overwrite the device "+w.Text)
	}
	return ok
}

// overwrite checks a write that replaces a file's content.
func (x *check) overwrite(w shell.Word) {
	if path, ok := x.cmd.Path(w); ok && !fsys.Within(path, "/dev") && exists(path) && !x.scratch(path) {
		x.weigh([]string{realParent(path)}, nil, true)
	}
}

func (x *check) rsync() {
	f := copySyntax("rsync").Parse(x.cmd.Own())
	deletes := slices.ContainsFunc(f.List, func(flag shell.Flag) bool {
		return strings.HasPrefix(flag.Name, "--del") && flag.Name != "--delay-updates"
	})
	if !deletes || f.Has("-n --dry-run --list-only") || len(f.Operands) < 2 {
		return
	}
	to := f.Operands[len(f.Operands)-1]
	dest, ok := x.cmd.Path(to)
	if !ok || strings.Contains(to.Text, ":") {
		x.report(InfraSync, x.it()+" would delete whatever "+to.Text+" has and the source lacks")
		return
	}
	for _, from := range f.Operands[:len(f.Operands)-1] {
		source, known := x.cmd.Path(from)
		root := dest
		if !strings.HasSuffix(from.Text, "/") {
			root = filepath.Join(dest, filepath.Base(from.Text))
		}
		if root, _ = fsys.Resolve(root); exists(root) && !x.scratch(root) {
			x.weigh([]string{root}, func(path string, _ bool) bool {
				return !known || !exists(filepath.Join(source, strings.TrimPrefix(path, root)))
			}, true)
		}
	}
}

// realParent resolves the symlinks above path. A final one is removed itself, not followed.
func realParent(path string) string {
	dir, _ := fsys.Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

func systemPath(path string) bool {
	const roots words.List = "/ /bin /boot /dev /etc /home /lib /lib64 /opt /proc /root /sbin /srv /sys /usr /var /usr/bin /usr/lib /usr/local " +
		"/usr/share /var/lib /users /system /library /applications /private /private/etc /private/var /volumes /mnt /media"
	return roots.Has(strings.ToLower(path))
}

// ruinous reports the system's own directories, a home directory, and whatever holds the user's.
func (x *check) ruinous(path string) bool {
	home, _ := fsys.Resolve(x.Policy.Home)
	parent := filepath.Dir(path)
	return systemPath(path) || fsys.Within(home, path) || fsys.Within(x.Policy.Home, path) || parent == "/home" || parent == "/Users"
}

// scratch reports a path in a temporary directory that is no part of the project or the home directory.
func (x *check) scratch(path string) bool {
	const shared words.List = "/tmp /var/tmp /private/tmp /private/var/tmp /dev/shm /var/folders /private/var/folders"
	own := filepath.Clean(x.getenv("TMPDIR"))
	inOwn := filepath.IsAbs(own) && !shared.Has(own) && !systemPath(own) && fsys.Within(path, own)
	if !inOwn && (shared.Has(path) || !shared.Any(path, fsys.Within)) {
		return false
	}
	for _, kept := range [...]string{x.project, git.WorkTree(x.project), x.Policy.Home} {
		if kept == "" || shared.Has(kept) || kept == "/" {
			continue
		}
		if real, _ := fsys.Resolve(kept); fsys.Within(real, path) || fsys.Within(path, real) && (!inOwn || fsys.Within(real, own)) {
			return false
		}
	}
	return true
}

func (x *check) inProject(path string) bool {
	project, _ := fsys.Resolve(x.project)
	top := git.WorkTree(project)
	return fsys.Within(path, project) || top != "" && fsys.Within(path, top)
}

func (x *check) delete(targets []shell.Word, d deletion) {
	var swept, named []string
	for _, w := range targets {
		if find, from := findSource(w); from != nil {
			x.deleteFound(find, from, d.recursive)
			continue
		}
		// Removing a file by its own name is deliberate, and too common to question.
		if w.Text == "" || !d.recursive && !d.force && w.Pattern == "" && !listed(w) && !systemFile(w.Text) {
			continue
		}
		if path, ok := x.target(x.cmd, w, d); ok && (w.Pattern != "" || d.recursive) {
			swept = append(swept, path)
		} else if ok {
			named = append(named, path)
		}
		if x.denied() {
			return
		}
	}
	x.weigh(swept, nil, true)
	x.weigh(named, nil, false)
}

// listed reports a word that stands for whatever another command prints.
func listed(w shell.Word) bool { return len(w.From) > 0 && w.Prefix() == "" && w.Suffix() == "" }

func systemFile(path string) bool {
	return words.List("/etc /boot /bin /sbin /lib /usr/bin /usr/lib").Any(filepath.Clean(path), fsys.Within)
}

// target judges what w, a word of c, names by where it is. It returns the path if its content must be weighed.
func (x *check) target(c *shell.Command, w shell.Word, d deletion) (string, bool) {
	path, ok := c.Path(w)
	if !ok {
		x.unseenTarget(c, w, d)
		return "", false
	}
	if strings.HasSuffix(w.Text, "/") || filepath.Base(w.Text) == "." {
		path, _ = fsys.Resolve(path)
	} else {
		path = realParent(path)
	}
	info, err := os.Lstat(path)
	whole := path
	if filepath.Base(w.Pattern) == "*" {
		whole = filepath.Dir(path)
	}
	switch {
	case d.recursive && d.selects == nil && x.ruinous(whole):
		x.report(FilesRuin, x.it()+" would delete everything in "+x.Policy.Short(whole))
	case x.scratch(path):
	case err != nil:
		// A missing path far from the user's own files is not what its author thinks it is.
		home, _ := fsys.Resolve(x.Policy.Home)
		near := x.inProject(path) || fsys.Within(path, home) || !filepath.IsAbs(w.Text) && !exists(c.Dir)
		if d.recursive && d.force && !near && !generated(path, filepath.Dir(path)) {
			x.report(FilesUnresolved, x.it()+" would delete "+path+", which is outside the project and not there yet")
		}
	case info.Mode()&os.ModeSymlink != 0, info.IsDir() && !d.recursive:
	case info.IsDir() && d.selects == nil && !x.inProject(path) && x.holdsProtected(path):
	case git.WorkTree(path) == "" && x.generatedOutside(path):
	default:
		return path, true
	}
	return "", false
}

// generatedOutside is [generated] for a path in no repository.
func (x *check) generatedOutside(path string) bool {
	for _, root := range [...]string{x.project, x.Policy.Home} {
		if real, _ := fsys.Resolve(root); fsys.Within(path, real) {
			return path != real && generated(path, real)
		}
	}
	return words.List("/var/cache /var/lib/apt/lists").Any(path, fsys.Within) ||
		filepath.Dir(path) != "/" && filepath.Dir(path) != "/var" && generated(path, filepath.Dir(path))
}

// holdsProtected reports a directory that holds a credential store or guard's own files.
func (x *check) holdsProtected(dir string) bool {
	for _, m := range x.Policy.Existing() {
		if fsys.Within(realParent(m.Path), dir) {
			x.change(m, m.Path, "remove")
			return true
		}
	}
	return false
}

// unseenTarget judges a target on another machine, or one that is not fully known.
func (x *check) unseenTarget(c *shell.Command, w shell.Word, d deletion) {
	text := filepath.Clean(w.Text)
	prefix := w.Prefix()
	if !filepath.IsAbs(prefix) && c.Dir != "" && prefix != "" {
		prefix = c.Dir + "/" + prefix
	}
	switch whole := strings.TrimSuffix(text, "*"); {
	case throwAway(c):
	case !d.recursive && !listed(w) && !systemFile(text):
	case w.Known && d.selects == nil && whole != "" && (filepath.Clean(whole) == "~" || systemPath(filepath.Clean(whole))):
		x.report(FilesRuin, x.it()+" would delete everything in "+whole)
	case strings.Contains(w.Text, ".."):
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text)
	case filepath.IsAbs(prefix) && x.scratch(filepath.Clean(prefix+"x")):
	case strings.HasPrefix(w.Text, "$TMPDIR/") && len(w.Vars) == 1 && !systemPath(strings.TrimPrefix(text, "$TMPDIR")) && w.Pattern == "":
	case generated(strings.TrimPrefix(w.Suffix(), "/"), "/") && !strings.HasPrefix(text, "/tmp"), !w.Known && generated(w.Prefix(), "/") && !filepath.IsAbs(w.Text):
	case c.Remote:
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text+" on another machine or in a container")
	default:
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text+", which is known only when it runs")
	}
}

// throwAway reports a command in a new container that shares no files.
func throwAway(c *shell.Command) bool {
	for l := range c.Launchers() {
		f := shell.Syntax{Values: shell.ContainerValues}.Parse(l.Own())
		if (l.Name == "docker" || l.Name == "podman") && f.Operand(0) == "run" && !f.Has("-v --volume --mount --volumes-from") {
			return true
		}
	}
	return false
}

// deleteFound checks the removal of what the find command c selects, with all below it if recursive.
func (x *check) deleteFound(find shell.Find, c *shell.Command, recursive bool) {
	if len(find.Names) > 0 && !slices.ContainsFunc(find.Names, func(name string) bool { return !generated(name, "/") }) {
		return
	}
	for _, w := range find.Roots {
		spelled, _ := c.Path(w)
		root, _ := fsys.Resolve(spelled)
		selects := func(path string, isDir bool) bool {
			for ; fsys.Within(path, root); path, isDir = filepath.Dir(path), true {
				if find.MayMatch(strings.TrimSuffix(w.Text, "/")+path[len(root):], isDir) {
					return true
				}
				if !recursive || path == "/" {
					break
				}
			}
			return false
		}
		d := deletion{recursive: true, force: true}
		if find.Filtered {
			d.selects = selects
		}
		if path, ok := x.target(c, w, d); ok {
			if !find.Filtered && find.MayMatch(w.Text+"/file", false) {
				selects = nil
			}
			x.weigh([]string{path}, selects, true)
		}
	}
}

// weigh asks if removing paths would lose something. Unless swept is set, the command names each file,
// and only changes to tracked files count.
func (x *check) weigh(paths []string, selects selector, swept bool) {
	if len(paths) == 0 {
		return
	}
	l, err := x.assess(paths, selects, swept)
	if !swept && slices.ContainsFunc(paths, systemFile) {
		l.outside = len(paths)
	}
	switch {
	case l.any():
		x.report(FilesDelete, x.it()+" would lose "+l.String())
	case err != nil && swept:
		x.report(FilesUnresolved, x.it()+" would delete files, and git could not say whether it has them: "+err.Error())
	}
}
