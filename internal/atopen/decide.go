// Package atopen decides what a program gets when it opens a protected file, and stops a call that must not go on.
//
// Most programs take an unreadable .env for a missing one, and run on without their settings. So where the kernel
// shows guard each open (see sandbox.Gate), a program that needs the file is never given an error:
// either it gets something to read, or the whole call ends before the open returns.
//
// [Identify] says what kind of program an opener is, and [Decide] gives the verdict; both are pure functions.
// [Stop] ends a call's processes, and a [Mailbox] carries notes from one call to the next.
package atopen

import (
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/programs"
)

// StatusStopped is the exit status of a call that was stopped at an open. It is EX_NOPERM of sysexits.h.
const StatusStopped = 77

// A Case is one open of a file that the opener's sandbox was not given.
type Case struct {
	File   policy.Match
	Writes bool // the open could change the file
	Opener Opener
	Grant  grant.Grant // what the opener's sandbox has
	// Entitlement is what the user has agreed to for the opener or its ancestors, or what they get as a test runner.
	Entitlement grant.Entitlement
	// IsHarmlessRead says that the opener is a text tool of the command line, whose pipeline leaves the secrets out.
	IsHarmlessRead bool
	// RejectsSwap says that the opener only hashes the file, but would fail on what this back end shows in its place.
	RejectsSwap bool
	// HasOwnCache says that such an opener has a cache which guard replaces whenever the file changes.
	HasOwnCache bool
}

// A Verdict is what an open gets.
type Verdict uint8

const (
	Refuse        Verdict = iota // the open fails with EACCES, and the program goes on
	RealFile                     // the file as it is
	MaskedView                   // a .env with a placeholder for each secret
	MaskedText                   // a .env as guard env prints it, which is fit for the model to read
	WithoutTokens                // a package manager's settings, without their logins
	Fingerprint                  // no content, but a text that changes whenever the file does
	NoFile                       // the open fails with ENOENT
	LoggedOut                    // what a program would find if the user had never logged in
	StopCall                     // nothing: the call ends with [StatusStopped]
)

// Decide returns the verdict on an open.
func Decide(c Case) Verdict {
	switch {
	case c.Writes, c.File.Kind != policy.Project && c.File.Kind != policy.Store:
		return Refuse
	case c.RejectsSwap && c.File.Kind == policy.Project:
		return decideUnswapped(c)
	case c.IsHarmlessRead && !c.Grant.Masked && !c.Grant.WithoutSecrets:
		return MaskedText
	case c.Grant.Masked && c.File.Class.IsDotenv() && c.Entitlement != grant.ToRealFile:
		return MaskedView
	case c.Opener.Reading == programs.Hashes && c.File.Kind == policy.Project:
		return Fingerprint // It holds no secret, so --without-secrets allows it too.
	case c.Opener.CameAcross():
		return Refuse
	case c.Entitlement == grant.ToMaskedView && c.File.Class.IsDotenv():
		return MaskedView
	case c.Grant.WithoutSecrets:
		return Refuse
	case c.File.Kind == policy.Store:
		return decideStore(c)
	}
	return decideProjectFile(c)
}

// decideUnswapped is for Turbo where it can be shown no other content.
func decideUnswapped(c Case) Verdict {
	switch {
	case c.HasOwnCache:
		return NoFile
	case c.Grant.WithoutSecrets:
		return Refuse
	case c.Entitlement == grant.ToRealFile:
		return RealFile
	}
	return StopCall
}

func decideStore(c Case) Verdict {
	switch {
	case c.Opener.HandlesAnyFile: // It is not looking for a login, and an empty copy would pass for a real one.
		return Refuse
	case grant.IsRC(c.File):
		return WithoutTokens
	}
	return LoggedOut
}

func decideProjectFile(c Case) Verdict {
	hasView := c.File.Class.IsDotenv()
	switch {
	case c.Entitlement == grant.ToRealFile:
		return RealFile
	case grant.IsRC(c.File) && !c.Opener.HandlesAnyFile:
		return WithoutTokens
	case c.Opener.Reading == programs.Lints && hasView:
		return MaskedView
	case c.Opener.Reading == programs.Lints:
		return Refuse
	}
	return StopCall
}
