package secret

import (
	"slices"
	"strings"
)

// Words splits a name such as API_KEY, api-key2 or apiKey into lower-case words, without digits.
func Words(name string) []string {
	var words []string
	for run := range letter.words(name) {
		start := 0
		for i := 1; i < len(run); i++ {
			if lower.has(run[i-1]) && upper.has(run[i]) {
				words = append(words, strings.ToLower(run[start:i]))
				start = i
			}
		}
		words = append(words, strings.ToLower(run[start:]))
	}
	return words
}

// A claim is how strongly a name says that its value is secret.
type claim int

const (
	noClaim     claim = iota
	weakClaim         // secret if the value looks it: BW_SESSION but not DESKTOP_SESSION
	strongClaim       // secret whatever the value looks like
)

func claimOf(name string) claim {
	words := Words(name)
	if len(words) == 0 || settingWord(words[len(words)-1]) {
		return noClaim
	}
	best := noClaim
	for i, word := range words {
		switch word {
		case "pass", "passwd", "passphrase", "credential", "credentials", "creds", "secrets", "sshpass", "pin", "passcode", "mnemonic":
			return strongClaim
		case "pwd", "pw", "pat":
			if i > 0 {
				return strongClaim
			}
		case "key", "keys":
			if i == 0 {
				best = weakClaim
			} else if !lookupKey(words[i-1]) {
				return strongClaim
			}
		case "auth", "authorization", "bearer", "session", "cookie", "salt", "dsn", "tokens", "private":
			best = weakClaim
		}
		for _, end := range [...]string{"password", "token", "secret", "apikey", "accesskey", "secretkey", "privatekey"} {
			if strings.HasSuffix(word, end) {
				return strongClaim
			}
		}
	}
	return best
}

// lookupKey reports whether a key that is qualified by word opens nothing.
func lookupKey(word string) bool {
	switch word {
	case "public", "pub", "publishable", "cache", "sort", "primary", "foreign", "partition",
		"config", "routing", "idempotency", "project", "site", "hot", "meta", "prefix", "default":
		return true
	}
	return false
}

// settingWord reports whether a name that ends in word holds a setting, as TOKEN_TTL does.
func settingWord(word string) bool {
	switch word {
	case "file", "path", "dir", "directory", "home", "root", "sock", "socket",
		"url", "uri", "endpoint", "host", "hostname", "hosts", "port", "domain", "origin", "origins", "address", "addr",
		"id", "name", "user", "username", "email", "from", "title", "label", "bucket", "database", "db", "schema", "table",
		"env", "environment", "mode", "level", "type", "format", "driver", "provider", "backend", "connection", "channel",
		"region", "zone", "stage", "profile", "model", "version", "locale", "lang", "language", "tz", "timezone",
		"ttl", "timeout", "expiry", "expires", "expiration", "lifetime", "interval", "seconds", "minutes", "hours", "days", "ms",
		"length", "size", "limit", "count", "rounds", "enabled", "disabled", "required", "debug",
		"algorithm", "method", "scheme", "protocol", "header", "prefix", "issuer", "audience", "scope", "scopes",
		"helper", "store", "command", "cmd", "options", "opts", "flags", "registry":
		return true
	}
	return false
}

// Name reports whether a value that goes under name is a secret, whatever it looks like.
func Name(name string) bool { return claimOf(name) == strongClaim }

// Variable reports whether an environment variable is a secret, by its name or its value's format.
func Variable(name, value string) bool {
	if lower := strings.ToLower(name); strings.HasSuffix(lower, "_proxy") || lower == "cloudsdk_proxy_password" {
		return false // Without these nothing reaches the network.
	}
	if HasToken(value) {
		return true
	}
	return !public(name) && !flag(value) && !filePath(value) && claimed(name, value)
}

// claimed reports whether name says that value is secret.
func claimed(name, value string) bool {
	c := claimOf(name)
	return c == strongClaim || c == weakClaim && hasOpaque(value)
}

// public reports whether a build tool ships the variable to the browser.
func public(name string) bool {
	prefixes := [...]string{"VITE_", "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_", "VUE_APP_", "GATSBY_", "PUBLIC_"}
	return slices.ContainsFunc(prefixes[:], func(p string) bool { return strings.HasPrefix(name, p) })
}

// Partition splits an environment into the variables that a command may have, and the secret ones.
func Partition(environ []string) (kept, withheld []string) {
	const gitCount = "GIT_CONFIG_COUNT="
	gitSecret := false
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); Variable(name, value) {
			withheld, gitSecret = append(withheld, pair), gitSecret || strings.HasPrefix(name, "GIT_CONFIG_")
		} else {
			kept = append(kept, pair)
		}
	}
	if gitSecret { // git stops at once if one of the settings that this counts is missing.
		kept = slices.DeleteFunc(kept, func(pair string) bool { return strings.HasPrefix(pair, gitCount) })
	}
	return kept, withheld
}
