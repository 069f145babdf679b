package codex

import (
	"os"

	"guard/internal/agent"
)

const retryAdvice = `run the same command again with sandbox_permissions "require_escalated"`

// sandbox describes Codex's own sandbox. With the network off, its seccomp filter refuses bind and connect,
// but not socketpair and sendmsg. Codex explains the failures that its sandbox causes by itself.
var sandbox = agent.Sandbox{
	Inside:            insideSandbox,
	MayLeave:          func(string) bool { return true },
	Caused:            func(string) bool { return false },
	AllowsSocketPairs: true,
	RetryAdvice:       retryAdvice,
	ExposedAdvice:     "on macOS one sandbox cannot go inside another, so " + retryAdvice,
}

func insideSandbox() bool {
	return os.Getenv("CODEX_SANDBOX") != "" || os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != ""
}
