package secret

import (
	"slices"
	"strings"
	"sync"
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
	return claimed(name, value) && !isLimit(name, value) && !isStockLogin(name, value)
}

// Partition splits an environment into the variables that a command may have, and the secret ones.
// The login to a database on this machine is kept: see [LocalLogins].
func Partition(environ []string) (kept, withheld []string) {
	const gitCount = "GIT_CONFIG_COUNT="
	gitSecret := false
	local := sync.OnceValue(func() []string { return LocalLogins(settingsOf(environ)) })
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if Variable(name, value) && !slices.Contains(local(), name) {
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

func settingsOf(environ []string) []Setting {
	settings := make([]Setting, len(environ))
	for i, pair := range environ {
		settings[i].Name, settings[i].Value, _ = strings.Cut(pair, "=")
	}
	return settings
}
