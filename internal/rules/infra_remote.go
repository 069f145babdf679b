package rules

import (
	"path"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// These are the rules about writing over the system's own files on another machine, where undo keeps no copy.

// remoteCopy checks scp and rsync to HOST:PATH.
func (x *check) remoteCopy() {
	c := x.cmd
	if c.Name != "scp" && c.Name != "rsync" {
		return
	}
	call, ok := parseCopy(programSyntax(c.Name), c)
	keepsOld := c.Name == "rsync" && call.Has("-n --dry-run --list-only --ignore-existing -b --backup")
	host, target, isRemote := strings.Cut(call.to.Text, ":")
	isRemote = isRemote && !strings.Contains(host, "/")
	if !ok || keepsOld || !isRemote {
		return
	}
	if address, isURL := strings.CutPrefix(target, "//"); isURL { // scp://HOST//PATH
		_, target, _ = strings.Cut(address, "/")
	}
	if isVitalOnHost(target) {
		x.report(InfraReplace, x.it()+" may write over the system's files in "+target+" on another machine")
	}
}

// sftp checks the instructions that sftp gets on its input.
func (x *check) sftp() {
	for line := range strings.Lines(x.cmd.Stdin.Text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || !words.List("put rm rename").Has(fields[0]) {
			continue
		}
		if target := fields[len(fields)-1]; isVitalOnHost(target) && (fields[0] == "rm" || len(fields) > 2) {
			x.report(InfraReplace, x.it()+" may remove or write over "+target+" on another machine")
		}
	}
}

// remoteWrite checks a command that runs through ssh, and replaces such a file there.
func (x *check) remoteWrite() {
	c := x.cmd
	isSSH := func(launcher *shell.Command) bool { return launcher.Name == "ssh" }
	if !c.Remote || !slices.ContainsFunc(slices.Collect(c.Launchers()), isSSH) {
		return
	}
	for _, u := range uses(c) {
		isBackup := words.List(".bak .orig .old .backup").Has(path.Ext(u.path.Text))
		replaces := u.how != removes && replacesOrRemoves(c, u)
		if replaces && isVitalOnHost(u.path.Text) && !isBackup {
			x.report(InfraReplace, x.it()+" may write over "+u.path.Text+" on another machine")
		}
	}
}

// isVitalOnHost reports whether a path on another machine holds its system, a service's data, or who may log in.
func isVitalOnHost(file string) bool {
	const (
		systemDirs words.List = "/etc /boot /bin /sbin /lib /lib64 /usr /var/lib /var/spool"
		webRoots   words.List = "/usr/share/nginx /usr/local/www /usr/src" // Deployments usually go there.
	)
	file = path.Clean(file)
	inSystem := systemDirs.Any(file, fsys.Within) && !webRoots.Any(file, fsys.Within)
	return inSystem || file == "/" || file == "/var" || path.Base(file) == "authorized_keys"
}
