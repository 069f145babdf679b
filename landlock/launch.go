//go:build linux

package landlock

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/maskfs"
	"guard/landlock/seccomp"
)

// A Way is one way to start the supervisor.
type Way struct {
	Attr syscall.SysProcAttr
	// Owner is set if the supervisor starts in a user namespace that has no IDs yet. It has to call [MapOwner] with it.
	Owner string
}

// Ways returns the ways to start the supervisor, best first. The last asks for no namespace.
// Only trying tells which of them works: Ubuntu 24.04 lets a user namespace be made, and then refuses to mount in it.
func Ways() []Way {
	const userAndMount = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	var noNamespace Way
	if WhyNotMounts() != nil {
		return []Way{noNamespace}
	}
	if os.Geteuid() == 0 {
		// Root in a container may lack the right to mount. In a user namespace it has that right,
		// and with every ID mapped it can still use other users' files.
		allUsers := syscall.SysProcAttr{
			Cloneflags:                 userAndMount,
			UidMappings:                identityMapping("/proc/self/uid_map"),
			GidMappings:                identityMapping("/proc/self/gid_map"),
			GidMappingsEnableSetgroups: true,
		}
		return []Way{{Attr: syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}}, {Attr: allUsers}, noNamespace}
	}
	if RestrictedByAppArmor() { // Finding that out by trying would add two milliseconds to every command.
		return []Way{noNamespace}
	}
	oneUser := syscall.SysProcAttr{
		// To write the ID maps itself, Go would have to copy the whole process first. With none to write,
		// the child can borrow its parent's memory until it execs, as Go's other children do. See vfork(2).
		Cloneflags: userAndMount | unix.CLONE_VM | unix.CLONE_VFORK,
		// These capabilities apply only to the new namespace and the user's own files. See user_namespaces(7).
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE},
	}
	owner := strconv.Itoa(os.Geteuid()) + ":" + strconv.Itoa(os.Getegid())
	return []Way{{Attr: oneUser, Owner: owner}, noNamespace}
}

// MapOwner gives this process's user and group the IDs that they have outside its new user namespace.
// owner is a [Way.Owner]. The kernel accepts no IDs but the process's own. See user_namespaces(7).
func MapOwner(owner string) error {
	user, group, _ := strings.Cut(owner, ":")
	return errors.Join(
		writeProc("uid_map", user+" "+user+" 1"),
		writeProc("setgroups", "deny"),
		writeProc("gid_map", group+" "+group+" 1"),
	)
}

func writeProc(name, content string) error {
	fd, err := fsys.Open("/proc/self/"+name, unix.O_WRONLY)
	if err == nil {
		_, err = unix.Write(fd, []byte(content))
		unix.Close(fd)
	}
	return os.NewSyscallError("write "+name, err)
}

// WhyNotMounts returns an error if [Ways] passes over the mounts back end because it would not see opens.
// It needs FUSE for that, and the broker does not. Where the broker cannot work either, mounts are still the best.
func WhyNotMounts() error {
	err := maskfs.Available()
	if err == nil {
		return nil
	}
	if _, noLandlock := abiVersion(); noLandlock != nil || seccomp.ListenerRefused() || seccomp.CanReadMemory() != nil {
		return nil
	}
	return fmt.Errorf("no FUSE (%w)", err)
}

// RestrictedByAppArmor reports whether this program lacks the profile that Ubuntu demands for a user namespace.
func RestrictedByAppArmor() bool {
	restricted, _ := fsys.Read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	if restricted != "1\n" {
		return false
	}
	profile, _ := fsys.Read("/proc/self/attr/current")
	return profile == "unconfined\n"
}

// identityMapping maps each ID of the current user namespace, as listed in mapFile, to itself.
func identityMapping(mapFile string) []syscall.SysProcIDMap {
	var mapping []syscall.SysProcIDMap
	data, _ := os.ReadFile(mapFile)
	for line := range strings.Lines(string(data)) {
		var first, firstOutside, size int
		if _, err := fmt.Sscan(line, &first, &firstOutside, &size); err == nil {
			mapping = append(mapping, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return mapping
}
