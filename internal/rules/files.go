package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// This file has the rules about commands that overwrite files and devices. delete.go has those about deletes.

// files checks what the current command destroys in the file system.
func (x *check) files() {
	c := x.cmd
	for _, r := range c.Redirects {
		if r.Write {
			x.device(r.Path)
		}
	}
	x.deletion()
	x.outputFiles()
	x.gitFiles()
	x.remoteWrite()
	name := c.Name
	if strings.HasPrefix(name, "mkfs.") { // as in mkfs.ext4
		name = "mkfs"
	}
	switch name {
	case "shred":
		x.shred()
	case "dd":
		x.dd()
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "blkdiscard", "tee":
		x.devices(shell.Syntax{}.Parse(c.Own()).Operands)
	case "wipefs", "sgdisk":
		f := shell.Syntax{}.Parse(c.Own())
		if f.Has("-a --all -o -Z -z --zap-all --clear") {
			x.devices(f.Operands)
		}
	case "cp", "mv":
		x.copyOrMove()
	case "truncate":
		x.truncate()
	case "sftp":
		x.sftp()
	case "patch":
		x.patch()
	case "tar", "gtar", "bsdtar":
		x.untar()
	case "diskutil":
		x.diskutil()
	case "chmod", "chown", "chgrp":
		x.changeModes()
	case "rsync":
		x.rsync()
	}
}

// isDisk reports whether w names a disk, or a device that is known only when the command runs.
func isDisk(w shell.Word) bool {
	const disks words.List = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/"
	name, inDev := strings.CutPrefix(filepath.Clean(w.Text), "/dev/")
	unknownName := !w.Known && w.Prefix() == "/dev/"
	return inDev && (unknownName || disks.Any(name, strings.HasPrefix))
}

// device checks a write to w, in case that is a disk.
func (x *check) device(w shell.Word) {
	if isDisk(w) {
		x.report(FilesDevice, x.it()+" would overwrite the device "+w.Text)
	}
}

func (x *check) devices(written []shell.Word) {
	for _, w := range written {
		x.device(w)
	}
}

func (x *check) shred() {
	f := shell.Syntax{Values: "-n --iterations -s --size --random-source"}.Parse(x.cmd.Own())
	for _, w := range f.Operands {
		path, known := x.cmd.Path(w)
		if isDisk(w) {
			x.device(w)
		} else if !known || !x.scratch(path) {
			x.report(FilesDelete, x.it()+" would overwrite "+w.Text)
		}
	}
}

func (x *check) dd() {
	for _, u := range ddUses(x.cmd.Own()) {
		switch {
		case u.how != writes:
		case isDisk(u.path):
			x.device(u.path)
		default:
			x.overwrite(u.path, "")
		}
	}
}

func (x *check) diskutil() {
	const erasingVerbs words.List = "erase zero secureerase partitiondisk" // or their starts, as in eraseDisk
	args := x.cmd.Own()
	if len(args) > 1 && erasingVerbs.Any(strings.ToLower(args[0].Text), strings.HasPrefix) {
		x.report(FilesDevice, x.it()+" would erase a disk")
	}
}

// changeModes checks a recursive change of modes or owners in one of the system's directories.
func (x *check) changeModes() {
	f := shell.Syntax{}.Parse(x.cmd.Own())
	if !f.Has("-R --recursive") {
		return
	}
	for _, w := range f.Operands {
		if path, known := x.cmd.Path(w); known && systemPath(path) {
			x.report(FilesRuin, x.it()+" would change every file under "+path)
		}
	}
}

// rsync checks what --delete and its variants remove from the destination.
func (x *check) rsync() {
	f := programSyntax("rsync").Parse(x.cmd.Own())
	deletes := slices.ContainsFunc(f.List, func(flag shell.Flag) bool {
		return strings.HasPrefix(flag.Name, "--del") && flag.Name != "--delay-updates"
	})
	if !deletes || f.Has("-n --dry-run --list-only") || len(f.Operands) < 2 {
		return
	}
	last := len(f.Operands) - 1
	to := f.Operands[last]
	dest, known := x.cmd.Path(to)
	if !known || strings.Contains(to.Text, ":") {
		x.report(InfraSync, x.it()+" would delete whatever "+to.Text+" has and the source lacks")
		return
	}
	for _, from := range f.Operands[:last] {
		x.mirror(from, dest)
	}
}

// mirror checks the removal of the files under dest that the rsync source from does not have.
func (x *check) mirror(from shell.Word, dest string) {
	if !strings.HasSuffix(from.Text, "/") { // Without the slash, rsync copies the directory itself.
		dest = filepath.Join(dest, filepath.Base(from.Text))
	}
	dest, _ = fsys.Resolve(dest)
	if !exists(dest) || x.scratch(dest) {
		return
	}
	source, known := x.cmd.Path(from)
	missingInSource := func(path string, _ bool) bool {
		return !known || !exists(filepath.Join(source, strings.TrimPrefix(path, dest)))
	}
	x.checkRemoval(removal{paths: []string{dest}, selects: missingInSource})
}
