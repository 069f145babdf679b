package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"guard/hook"
	"guard/hook/claude"
	"guard/internal/cmdline"
	"guard/internal/config"
	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/policy"
)

// editManaged runs install or uninstall for every user of the machine.
// It writes nothing below the home directory, which under sudo may be that of an ordinary user.
func editManaged(in cmdline.Install, dirs policy.Dirs) error {
	if !in.DryRun && os.Geteuid() != 0 {
		return errors.New("only root can change the managed settings\nrun the same command with sudo")
	}
	syscall.Umask(0o022) // Every user has to read what is made.
	if in.Remove && in.MCP {
		return uninstallManagedPrefix(in, dirs)
	} else if in.Remove {
		return uninstallManaged(in)
	}
	return installManaged(in, dirs)
}

func installManaged(in cmdline.Install, dirs policy.Dirs) error {
	file, place, running := claude.ManagedFile(), install.MachineCopy(), dirs.Self
	shared, err := policy.FindDirs(func(name string) string {
		if name == "HOME" {
			return dirs.Home // The settings spell it as ~.
		}
		return "" // The administrator's variables say nothing about the other users'.
	})
	if err != nil {
		return err
	}
	shared.Self = place.Program
	wiring := claude.NewWiring(shared, in.StaticOnly, policy.UsualStores(shared))
	wiring, err = wiring.WithPrefix(file, filepath.Dir(place.Program), in.MCP)
	if err != nil {
		return err
	}
	settings, err := claude.ManagedSettings(shared, wiring)
	if err != nil {
		return err
	}
	if in.DryRun {
		_, err := os.Stdout.Write(settings)
		return err
	}
	if err := cmp.Or(install.CheckRootOnly(place.Program), install.CheckRootOnly(file)); err != nil {
		return err
	}
	if !in.StaticOnly {
		if err := selfTest(running, []hook.Agent{claude.Agent{}}); err != nil {
			return err
		}
	}
	if err := cmp.Or(place.Put(running), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	if wiring.ShellPrefix != "" {
		if err := (install.Link{Path: wiring.ShellPrefix, Target: place.Program}).Make(); err != nil {
			return err
		}
	}
	if err := fsys.Write(file, settings, 0o644); err != nil {
		return err
	}
	fmt.Printf("guard is copied to %s and wired into %s, for every user.\n"+
		"Restart Claude Code sessions that are open.\n", place.Program, file)
	return nil
}

func uninstallManaged(in cmdline.Install) error {
	if in.DryRun {
		return nil // No settings would be left to print.
	}
	file := claude.ManagedFile()
	err := os.Remove(file)
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Printf("guard is not wired into %s.\n", file)
		return nil
	} else if err != nil {
		return err
	}
	_ = syscall.Rmdir(filepath.Dir(file)) // It stays if it holds other settings.
	// The program stays, because a user may have wired it into other agents, which would block every call without it.
	place := install.MachineCopy()
	fmt.Printf("guard is taken out of %s. Restart Claude Code sessions that are open.\n"+
		"Once no user's own settings call it, you can remove %s and any link to it at %s.\n",
		file, filepath.Dir(place.Program), place.Link)
	return nil
}

// uninstallManagedPrefix stops confining MCP servers, and leaves the rest of the managed wiring.
func uninstallManagedPrefix(in cmdline.Install, dirs policy.Dirs) error {
	plan := &install.Plan{Dirs: dirs} // It is never applied, which would write receipts.
	if err := claude.UninstallPrefix(plan, claude.ManagedFile()); err != nil {
		return err
	}
	if in.DryRun {
		return printPlan(plan)
	}
	if file := plan.Files[0]; file.Changes() {
		if err := fsys.Write(file.Path, file.New, 0o644); err != nil {
			return err
		}
	}
	fmt.Print(describeEdit(in, dirs, &claude.Profile, plan.Files))
	return nil
}

// policyChecks reports on the machine's policy, if there is one.
func policyChecks(cfg *config.Config) []doctor.Check {
	const name = "policy"
	file := cfg.Rules.PolicyFile
	if file == "" {
		return nil
	}
	if err := install.CheckRootOnly(file); err != nil {
		return []doctor.Check{doctor.FromError(name, err, "")}
	}
	if len(cfg.Ignored) > 0 {
		const fix = "remove them, or ask your administrator to put them into the policy"
		return []doctor.Check{{Name: name, Status: doctor.Warning, Detail: cfg.DescribeIgnored(), Fix: fix}}
	}
	return []doctor.Check{{Name: name, Status: doctor.OK, Detail: file + " applies, and can only be tightened"}}
}
