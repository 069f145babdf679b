package secret

import (
	"hash/crc32"
	"math"
	"strings"

	"guard/internal/words"
)

// followers has, for each letter, those that often come after it in English words and identifiers.
var followers = [26]string{
	"bcdgilmnprstuvy", "aeloru", "aehiklortu", "aeiou", "acdelmnprstvxy", "aeiou", "ehinr", "aeio", "acdefglmnorstvz", "", "e", "adeilosuy", "aeiop",
	"acdegiost", "cdfklmnprstuvw", "aeloprtu", "u", "adeimorstuy", "ehiopstu", "aehiorstuy", "elmnprst", "aei", "aehio", "pt", "op", "e",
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
		if !alnum.has(a) || !alnum.has(b) || lower.has(a) && upper.has(b) && i+2 < len(s) && lower.all(s[i+1:i+3]) {
			continue
		}
		pairs++
		if letter.has(a) && letter.has(b) && (upper.has(a) || lower.has(b)) && strings.IndexByte(followers[a|0x20-'a'], b|0x20) >= 0 {
			common++
		}
	}
	return float64(common) / float64(max(pairs, 1))
}

// typed reports whether s is what a person writes in place of a key: a run, a count, or a word that says so.
func typed(s string) bool {
	const says words.List = "example sample dummy placeholder changeme redacted foobar deadbeef xxxxxx 00000000 1234567 abcdefg qwerty your_ your- _here -here"
	steps := 0
	for i := 1; i < len(s); i++ {
		if s[i]-s[i-1] <= 1 {
			steps++
		}
	}
	// Only near the start does a word count, since a long key holds any short one sooner or later.
	return steps*2 > len(s) || says.Any(strings.ToLower(s[:min(len(s), 64)]), strings.Contains)
}

// entropy is Shannon's, in bits for each byte.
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

// Checksummed reports whether token is GitHub's or npm's, and ends in the right checksum:
// the CRC-32 of its 30 random characters, in base 62.
func Checksummed(token string) bool {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if len(token) != 40 || !words.List("ghp_ gho_ ghu_ ghs_ ghr_ npm_").Has(token[:4]) {
		return false
	}
	sum := crc32.ChecksumIEEE([]byte(token[4:34]))
	for i := 39; i >= 34; i, sum = i-1, sum/62 {
		if token[i] != digits[sum%62] {
			return false
		}
	}
	return true
}
