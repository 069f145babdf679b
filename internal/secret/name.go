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
	noClaim     claim = iota // the name says nothing
	weakClaim                // secret if the value looks it: BW_SESSION but not DESKTOP_SESSION
	strongClaim              // secret whatever the value looks like
)

// claimOf returns the strongest claim that any word of name makes.
func claimOf(name string) claim {
	words := Words(name)
	if len(words) == 0 || namesSetting(words) {
		return noClaim
	}
	best := noClaim
	for i, word := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		best = max(best, wordClaim(previous, word))
	}
	return best
}

// namesSetting reports whether the words of a name say that it holds a setting about a secret, as TOKEN_TTL does.
// In PASSWORD_DB the last word only says which password it is.
func namesSetting(words []string) bool {
	last := len(words) - 1
	if last > 0 && scopeWord(words[last]) && oneSecret(words[last-1]) {
		return false
	}
	return settingWord(words[last])
}

// Name reports whether a value that goes under name is a secret, whatever it looks like.
func Name(name string) bool { return claimOf(name) == strongClaim }

// claimed reports whether name says that value is secret.
func claimed(name, value string) bool {
	c := claimOf(name)
	return c == strongClaim || c == weakClaim && hasOpaque(value)
}

// public reports whether a build tool ships the variable to the browser, and its name leaves room for that to be meant.
// VITE_MAPS_KEY is public, and REACT_APP_API_SECRET is a mistake.
func public(name string) bool {
	prefixes := [...]string{
		"VITE_", "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_", "VUE_APP_", "GATSBY_", "PUBLIC_",
	}
	shipped := slices.ContainsFunc(prefixes[:], func(p string) bool { return strings.HasPrefix(name, p) })
	return shipped && (!slices.ContainsFunc(Words(name), neverPublic) || claimOf(name) == noClaim)
}
