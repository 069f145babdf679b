//go:build linux

package landlock

import (
	"errors"
	"fmt"
	"os"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/seccomp"
)

// This file makes the Landlock calls. It uses go-landlock's syscall package, because the library's Config restricts
// every thread of the process, and opens each rule's path itself, so that its inode could not be checked first.

// These are the ABI versions that added a right. See VERSIONS in landlock(7).
const (
	referABI    = 2 // Before it, no file can be moved or linked to another directory.
	truncateABI = 3
)

// abiVersion returns the kernel's Landlock ABI version, or 0 and the reason why Landlock cannot be used.
func abiVersion() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case err == nil:
		return abi, nil
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, errors.New("this kernel has Landlock switched off (see its lsm= boot option)")
	case errors.Is(err, unix.ENOSYS) && seccomp.ListenerRefused(): // The broker's filter hides Landlock.
		return 0, errors.New(
			"this process is already inside a sandbox that has a seccomp listener, such as guard's own")
	}
	return 0, fmt.Errorf("this kernel or container offers no Landlock (%w)", err)
}

// rights is a set of Landlock's file system access rights.
type rights uint64

const (
	readRight      rights = ll.AccessFSReadFile
	referRight     rights = ll.AccessFSRefer
	truncateRight  rights = ll.AccessFSTruncate
	makeBlockRight rights = ll.AccessFSMakeBlock

	// fileRights are the rights that guard restricts on a file.
	fileRights = readRight | truncateRight | ll.AccessFSWriteFile

	// dirRights are the rights that guard restricts below a directory. Listing, and making empty files
	// and directories, stay allowed everywhere, because they neither show nor change any content.
	dirRights = fileRights | referRight |
		ll.AccessFSRemoveFile | ll.AccessFSRemoveDir | ll.AccessFSMakeSym | ll.AccessFSMakeFifo
)

// supportedBy returns those of r that an ABI version knows.
func (r rights) supportedBy(abi int) rights {
	if abi < truncateABI {
		r &^= truncateRight
	}
	if abi < referABI {
		r &^= referRight
	}
	return r
}

// A ruleset denies the rights that it handles, except where a rule allows them.
type ruleset struct {
	fd      int
	handled rights
}

// restrictThread puts the calling thread in a new Landlock domain, with the rules that addRules adds.
func restrictThread(handled rights, addRules func(ruleset) error) error {
	fd, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: uint64(handled)}, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)
	if err := addRules(ruleset{fd: fd, handled: handled}); err != nil {
		return err
	}
	err = ll.LandlockRestrictSelf(fd, 0)
	if errors.Is(err, unix.E2BIG) {
		return errors.New("landlock_restrict_self: too many sandboxes inside each other")
	}
	return os.NewSyscallError("landlock_restrict_self", err)
}

// allow adds a rule that allows rights on path and below. It skips a symlink, and a file whose inode is in except:
// a rule holds for an inode under all of its names, so one for a hard link to a secret would allow the secret too.
func (r ruleset) allow(path string, allowed rights, except map[fsys.Inode]bool) error {
	file, err := seccomp.NewFile(fsys.Open(path, unix.O_PATH|unix.O_NOFOLLOW))
	if err != nil {
		return nil // The path has gone, or is not the user's to see.
	}
	defer file.Close()
	if file.Is(unix.S_IFLNK) || except[file.Inode()] {
		return nil
	}
	if !file.Is(unix.S_IFDIR) {
		allowed &= fileRights
	}
	rule := ll.PathBeneathAttr{AllowedAccess: uint64(allowed & r.handled), ParentFd: file.FD}
	err = ll.LandlockAddPathBeneathRule(r.fd, &rule, 0)
	if err == nil || errors.Is(err, unix.EBADFD) { // EBADFD is for a file system that Landlock does not govern.
		return nil
	}
	return os.NewSyscallError("landlock_add_rule "+path, err)
}

// enterMinimalDomain keeps the calling thread from mounting, and from reaching into processes outside the domain.
// Any Landlock domain does that. This one handles no right that an open has to check, so it costs nothing afterwards.
//
// Under ABI 1 it also keeps files from moving between directories, which only the broker can make up for.
func enterMinimalDomain(abi int) error {
	if abi < referABI {
		return restrictThread(makeBlockRight, func(ruleset) error { return nil })
	}
	// Every domain denies the refer right unless a rule allows it.
	return restrictThread(makeBlockRight|referRight, func(r ruleset) error { return r.allow("/", referRight, nil) })
}
