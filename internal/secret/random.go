package secret

import (
	"math"
	"strings"

	"guard/internal/words"
)

// followers has, for each letter, those that often come after it in English words and identifiers.
var followers = [26]string{
	"bcdgilmnprstuvy", "aeloru", "aehiklortu", "aeiou", "acdelmnprstvxy", "aeiou", "ehinr", // a to g
	"aeio", "acdefglmnorstvz", "", "e", "adeilosuy", "aeiop", "acdegiost", // h to n
	"cdfklmnprstuvw", "aeloprtu", "u", "adeimorstuy", "ehiopstu", "aehiorstuy", // o to t
	"elmnprst", "aei", "aehio", "pt", "op", "e", // u to z
}

// shortestPhrase is the length below which a random string passes for words too often.
const shortestPhrase = 20

// wordy reports whether s reads like words.
func wordy(s string) bool { return familiarity(s) > 0.6 }

// abbreviated reports whether s may be an identifier such as PublicIpv4Pools,
// which is less familiar than words, but changes between capitals, small letters and digits less often than a key.
func abbreviated(s string) bool {
	return len(s) < shortestPhrase && familiarity(s) > 0.35 && changes(s)*4 <= len(s)
}

// familiarity is the share of common pairs of letters in s: about 0.7 in words, and at most 0.25 in a key.
func familiarity(s string) float64 {
	pairs, common := 0, 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if !alnum.has(a) || !alnum.has(b) {
			continue
		}
		hump := lower.has(a) && upper.has(b)
		if hump && i+2 < len(s) && lower.all(s[i+1:i+3]) {
			continue // The pair spans two words of camelCase.
		}
		pairs++
		if hump || digit.has(a) || digit.has(b) {
			continue
		}
		const toLower = 0x20
		if strings.IndexByte(followers[a|toLower-'a'], b|toLower) >= 0 {
			common++
		}
	}
	return float64(common) / float64(max(pairs, 1))
}

// handTyped reports whether s is what a person writes in place of a key: a run, a count, or a word that says so.
func handTyped(s string) bool {
	const fillers words.List = "example sample dummy placeholder changeme redacted foobar deadbeef " +
		"xxxxxx 00000000 1234567 abcdefg qwerty your_ your- _here -here"
	steps := 0 // characters that repeat the one before, or count up from it
	for i := 1; i < len(s); i++ {
		if s[i]-s[i-1] <= 1 {
			steps++
		}
	}
	// Only near the start does a word count, since a long key holds any short one sooner or later.
	return steps*2 > len(s) || fillers.Any(strings.ToLower(s[:min(len(s), 64)]), strings.Contains)
}

// entropy returns the Shannon entropy of s, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if p := float64(n) / float64(len(s)); n > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

// plain reports whether value is made of words and small numbers, such as a person would choose.
func plain(value string) bool {
	const longestWord, longestNumber, longestMix = 24, 10, 6
	for word := range alnum.words(value) {
		switch {
		case digit.all(word):
			if len(word) > longestNumber {
				return false
			}
		case len(word) > longestWord, len(word) > longestMix && changes(word) > 2 && !technicalTerms.Has(word):
			return false
		}
	}
	return true
}

// changes counts the places in word where digits, capitals and small letters alternate.
// A capital that starts a word does not count twice.
func changes(word string) int {
	n := 0
	for i := 1; i < len(word); i++ {
		before, now := classOf(word[i-1]), classOf(word[i])
		if before != now && (before != upper || now != lower) {
			n++
		}
	}
	return n
}

// opaque reports whether word looks generated.
func opaque(word string) bool {
	const shortest = 16
	// Random hex and base64 change class at about every second character, identifiers at every sixth.
	return len(word) >= shortest && changes(word)*4 >= len(word)
}

// hasOpaque reports whether some word of text looks generated.
func hasOpaque(text string) bool {
	for word := range (base64Std | base64URL).words(text) {
		if opaque(word) && !plain(word) {
			return true
		}
	}
	return false
}

// generated reports whether a program made value up, as far as its characters tell.
func generated(value string) bool {
	// Even a random string repeats some characters, and one in hex has only 16 to choose from.
	least := 3.0
	if len(value) < shortestPhrase {
		least = 2.8
	}
	if entropy(value) < least || digit.all(strings.TrimPrefix(value, "-")) {
		return false
	}
	if wordy(value) || handTyped(value) {
		return false
	}
	return !plain(value) || len(value) >= shortestPhrase && alnum.all(value)
}

// scrambled reports whether value is a generated password with punctuation, which splits it into words
// that are too short for [generated] to judge.
func scrambled(value string) bool {
	const longest = 160
	if len(value) < shortestGenerated || len(value) > longest || !isASCII(value) || strings.Count(value, " ")*10 > len(value) {
		return false
	}
	value = strings.TrimPrefix(value, "django-insecure-")
	mixed := lower.occursIn(value) && (digit.occursIn(value) || upper.occursIn(value) && len(value) >= shortestPhrase)
	if !mixed || (nameClass | base64Sign).all(value) || strings.Contains(value, `\x`) || strings.Contains(value, `\u`) {
		return false
	}
	unfamiliar := familiarity(value) < 0.25 || familiarity(value) < 0.5 && changes(value)*5 >= len(value)*2
	return unfamiliar && entropy(value) > 3.2 && !handTyped(value)
}

// mostlyWords reports whether s is a name with numbers or abbreviations among its words, such as hexPKCS8TestKey.
func mostlyWords(s string) bool {
	inWords := 0
	for run := range lower.words(s) {
		if len(run) >= 2 && familiarity(run) > 0.7 || len(run) >= 6 && wordy(run) {
			inWords += len(run) + 1 // with its capital, or the sign before it
		}
	}
	return inWords*2 > len(s) && !hexadecimal.all(s) && changes(s)*2 < len(s)
}
