package secret

import (
	"slices"
	"strings"
)

// Variable reports whether an environment variable is a secret, by its name or its value's format.
func Variable(name, value string) bool {
	if lower := strings.ToLower(name); strings.HasSuffix(lower, "_proxy") || lower == "cloudsdk_proxy_password" {
		return false // A proxy may need its password, and without the proxy nothing reaches the network.
	}
	if HasToken(value) {
		return true
	}
	if public(name) || flag(value) || filePath(value) {
		return false
	}
	return claimed(name, value)
}

// Partition splits an environment into the variables that a command may have, and the secret ones.
func Partition(environ []string) (kept, withheld []string) {
	const gitCount = "GIT_CONFIG_COUNT="
	gitSecret := false
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if Variable(name, value) {
			withheld = append(withheld, pair)
			gitSecret = gitSecret || strings.HasPrefix(name, "GIT_CONFIG_")
		} else {
			kept = append(kept, pair)
		}
	}
	if gitSecret { // git stops at once if a setting that GIT_CONFIG_COUNT counts is missing.
		kept = slices.DeleteFunc(kept, func(pair string) bool { return strings.HasPrefix(pair, gitCount) })
	}
	return kept, withheld
}
