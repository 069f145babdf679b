// Package toolcall vets a call of a tool before the tool is given its credential.
//
// The call comes from a sandbox that is not trusted. It must not be able to make the tool
// run the caller's code, print the credential, or send a credential file elsewhere.
// [Vetter.Args] checks the arguments and [Vetter.Env] the variables, both against the tool's row in [programs].
package toolcall

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Vetter checks the calls of one tool from one directory.
type Vetter struct {
	Tool   *programs.Tool
	Dir    string
	Policy *policy.Policy
	// LookupEnv looks up the variables that guard was started with, which the user chose.
	LookupEnv func(name string) (string, bool)
}

// Access is what a call may have.
type Access struct {
	// Credential is false if the call needs none. The other fields are then empty.
	Credential bool
	// Tools names further tools whose files the call edits.
	Tools []string
	// Keys are the key files in the project that the call names, such as a deploy key.
	Keys []string
}

// Args checks the arguments that follow the tool's name.
// The error says why the call gets no credential, and completes the words "ran without it, because".
func (v Vetter) Args(args []string) (Access, error) {
	t := v.Tool
	call := parse(t, args)
	if call.runsCode(t) {
		return Access{}, errors.New("it runs the project's code")
	}
	if !call.needsCredential(t) {
		return Access{}, nil
	}
	access := Access{Credential: true}
	for _, edit := range t.Edits {
		if call.does(edit) {
			access.Tools = append(access.Tools, edit.Tool)
		}
	}

	var fileFlags []shell.Flag // These rightly name a credential.
	for _, f := range call.flags {
		name, paths, isFile := v.fileFlag(f)
		if !isFile {
			if err := v.flag(f); err != nil {
				return Access{}, err
			}
			continue
		}
		keys, err := v.files(name, paths)
		if err != nil {
			return Access{}, err
		}
		fileFlags, access.Keys = append(fileFlags, f), append(access.Keys, keys...)
	}
	if call.hasSubcommand(&t.Unsafe) {
		subcommand := strings.Join(call.firstOperands(2), " ")
		return Access{}, fmt.Errorf("%q could make it run other code or print its credential", subcommand)
	}
	if pattern, ok := call.matchedPattern(&t.Unsafe); ok {
		return Access{}, fmt.Errorf("an argument of the form %s could make it print or send its credential", pattern)
	}
	if t.Protocol == programs.Postgres {
		if err := checkPostgresArgs(args); err != nil {
			return Access{}, err
		}
	}
	if NeedsHandover(t) {
		return access, nil // It sees no store, so it can send none.
	}
	args = withoutRemotePaths(t, args)
	if t.Protocol == programs.SSH {
		if err := checkSSHHost(call.operands); err != nil {
			return Access{}, err
		}
		args = withoutRemoteCommand(args, call.operands)
	}
	if err := v.namesNoCredential(withoutValues(args, fileFlags)); err != nil {
		return Access{}, err
	}
	return access, nil
}

// RunsCode reports whether the job of a call is to run the project's code with the tool's credential.
func RunsCode(t *programs.Tool, args []string) bool { return parse(t, args).runsCode(t) }

// NeedsCredential reports whether a call has a use for the tool's credential, be the call safe or not.
func NeedsCredential(t *programs.Tool, args []string) bool {
	call := parse(t, args)
	return call.runsCode(t) || call.needsCredential(t)
}

// fileFlag reports whether f names key or config files, and returns those and the flag that it stands for.
func (v Vetter) fileFlag(f shell.Flag) (name, paths string, ok bool) {
	if v.Tool.Protocol == programs.SSH && f.Name == "-o" {
		option, value := sshOption(f.Value.Text)
		return "-i", value, option == "identityfile"
	}
	return f.Name, f.Value.Text, v.Tool.Files.Has(f.Name)
}

// flag checks a flag that names none of the tool's files.
func (v Vetter) flag(f shell.Flag) error {
	if isUnsafe(v.Tool, f) {
		return fmt.Errorf("it was given %s", f.Name)
	}
	if v.Tool.Protocol == programs.SSH {
		return v.sshFlag(f)
	}
	return nil
}

func isUnsafe(t *programs.Tool, f shell.Flag) bool {
	switch {
	case matchesFlag(&t.Unsafe, f):
		return true
	case t.SafeFlags != "" && !t.SafeFlags.Has(f.Name):
		return true
	case t.Only.Flags.Has(f.Name):
		return false // A flag in its own right, as gpg's --export is, abbreviates no other.
	case t.Abbreviates && len(f.Name) > len("--"):
		return slices.ContainsFunc(t.Unsafe.Flags.Slice(), func(full string) bool {
			return strings.HasPrefix(full, f.Name)
		})
	}
	return false
}
