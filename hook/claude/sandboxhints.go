package claude

import (
	"os"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/policy"
	"guard/internal/words"
)

// ownSandbox tells guard exec about the client's own sandbox.
var ownSandbox = agent.Sandbox{
	Inside:      insideSandbox,
	MayLeave:    mayLeaveSandbox,
	Caused:      sandboxCaused,
	RetryAdvice: RetryAdvice,
	ExposedAdvice: "retry with dangerouslyDisableSandbox: true, where guard's own applies\n" +
		"or have the user run guard install --project, which adds it to sandbox.filesystem.denyRead",
}

func insideSandbox() bool { return os.Getenv("SANDBOX_RUNTIME") == "1" }

func mayLeaveSandbox(project string) bool {
	dirs, err := policy.FindDirs(os.Getenv)
	return err == nil && ReadSandbox(dirs, project).MayLeave
}

// sandboxSigns are what programs print, in lower case, when the client's sandbox refuses them something.
var sandboxSigns = [...]string{
	"read-only file system", "erofs", "could not lock config file", "can only add regular files",
	"operation not permitted",
}

func sandboxCaused(output string) bool {
	const quotedTemp words.List = "'/tmp/ \"/tmp/ ‘/tmp/ `/tmp/"
	for line := range strings.Lines(strings.ToLower(output)) {
		// For a path in /tmp, the fix is to use $TMPDIR and not to leave the sandbox.
		isAboutTemp := quotedTemp.Any(line, strings.Contains) || strings.Contains(" "+line, " /tmp/")
		hasSign := slices.ContainsFunc(sandboxSigns[:], func(sign string) bool { return strings.Contains(line, sign) })
		if hasSign && !isAboutTemp {
			return true
		}
	}
	return false
}
