package doctor

import "guard/internal/sandbox"

// Opens says what happens on this machine when a program that guard did not expect to opens a secret file.
func Opens(c sandbox.Capabilities) Check {
	check := Check{Name: "opens", Status: OK}
	switch {
	case c.SeesOpens:
		check.Detail = "seen: a program that opens a secret file is stopped before it can run on without it"
	case c.KillsOpeners:
		check.Detail = "not seen, but a program that opens a .env is killed there, " +
			"and the rest of its command line goes on"
	default:
		check.Detail = "not seen: guard asks before a known loader of .env, " +
			"and any other program finds the file unreadable"
	}
	return check
}
