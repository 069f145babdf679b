//go:build linux

package landlock

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/maskfs"
	"guard/landlock/seccomp"
)

// Ways returns the attributes to start the supervisor with, best first. The last asks for no namespace.
// Only trying tells which of them works: Ubuntu 24.04 lets a user namespace be made, and then refuses to mount in it.
func Ways() []syscall.SysProcAttr {
	const userAndMount = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	var noNamespace syscall.SysProcAttr
	if WhyNotMounts() != nil {
		return []syscall.SysProcAttr{noNamespace}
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
		return []syscall.SysProcAttr{{Cloneflags: unix.CLONE_NEWNS}, allUsers, noNamespace}
	}
	if RestrictedByAppArmor() { // Finding that out by trying would add two milliseconds to every command.
		return []syscall.SysProcAttr{noNamespace}
	}
	oneUser := syscall.SysProcAttr{
		Cloneflags:  userAndMount,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// These capabilities apply only to the new namespace and the user's own files. See user_namespaces(7).
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE},
	}
	return []syscall.SysProcAttr{oneUser, noNamespace}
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
