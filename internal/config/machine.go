package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/rules"
)

// MachineFile is the administrator's policy for every user. It is a constant so that no variable can move it.
const MachineFile = policy.MachineDir + "/config.toml"

// An origin says whose a settings file is, which decides what becomes of a key that loosens protection.
type origin uint8

const (
	// owner is the machine's policy, or the user's file where there is no policy. It may loosen.
	owner origin = iota
	// governed is the user's file under a policy. What would loosen is left out and listed in [Config.Ignored].
	// An error would block every user who had such a setting on the day that the policy arrived.
	governed
	// project is a .guard.toml. What would loosen is an error.
	project
)

// readUser applies the policy at machineFile, if there is one, and then the user's own file.
func (c *Config) readUser(machineFile string) error {
	if _, err := fsys.TypeOf(machineFile); isMissing(err) {
		return c.read(UserFile(c.Dirs), owner)
	}
	c.Rules.PolicyFile = machineFile
	if err := c.read(machineFile, owner); err != nil {
		return err
	}
	c.NoTrust = c.Rules.Verdicts[rules.GrantSecret] == rules.Deny
	return c.read(UserFile(c.Dirs), governed)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// OwnerFile returns the one file in which protection can be loosened.
func (c *Config) OwnerFile() string {
	if c.Rules.PolicyFile != "" {
		return c.Rules.PolicyFile
	}
	return UserFile(c.Dirs)
}

// mayLoosen reports whether a setting that loosens protection is to be applied. what names it for the user.
func (f *file) mayLoosen(key, what string) bool {
	switch f.origin {
	case owner:
		return true
	case governed:
		f.Ignored = append(f.Ignored, what)
	case project:
		f.fail(key, "a project's settings can only tighten, so %s belongs in the user's config.toml", what)
	}
	return false
}

// DescribeIgnored tells the user about [Config.Ignored], in one line.
func (c *Config) DescribeIgnored() string {
	return fmt.Sprintf("%s can only be tightened, so these settings in %s do not apply: %s",
		c.Rules.PolicyFile, c.Dirs.Short(UserFile(c.Dirs)), strings.Join(c.Ignored, ", "))
}
