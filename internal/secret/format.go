// Package secret recognises secrets: by a token's format,
// by the name that a value goes under, and by how a value looks.
package secret

import (
	"iter"
	"strings"
	"sync"
)

// A Span is a secret's place in a text, and what to call it.
type Span struct {
	Start, End int
	Name       string
}

// A format is a fixed prefix and a run of at least min characters of one class.
type format struct {
	name   string
	prefix string
	body   class
	min    int
}

// Of two prefixes that start alike, the longer comes first.
var formats = [...]format{
	{"AWS access key", "AKIA", upper | digit, 16},
	{"AWS access key", "ASIA", upper | digit, 16},
	{"Anthropic key", "sk-ant-", base64URL, 24},
	{"OpenAI key", "sk-proj-", base64URL, 24},
	{"OpenAI key", "sk-svcacct-", base64URL, 24},
	{"OpenAI key", "sk-admin-", base64URL, 24},
	{"OpenRouter key", "sk-or-v1-", alnum, 32},
	{"API key", "sk-", alnum, 32},
	{"Stripe key", "sk_live_", alnum, 16},
	{"Stripe key", "sk_test_", alnum, 16},
	{"Stripe key", "rk_live_", alnum, 16},
	{"Stripe key", "rk_test_", alnum, 16},
	{"webhook secret", "whsec_", base64Std, 24},
	{"GitHub token", "github_pat_", alnum | underscore, 40},
	{"GitHub token", "ghp_", alnum, 30},
	{"GitHub token", "gho_", alnum, 30},
	{"GitHub token", "ghu_", alnum, 30},
	{"GitHub token", "ghs_", alnum, 30},
	{"GitHub token", "ghr_", alnum, 30},
	{"GitLab token", "glpat-", base64URL, 20},
	{"GitLab token", "glrt-", base64URL, 20},
	{"GitLab token", "gldt-", base64URL, 20},
	{"Google API key", "AIzaSy", base64URL, 33},
	{"Google client secret", "GOCSPX-", base64URL, 24},
	{"Google access token", "ya29.", base64URL | dot, 40},
	{"Slack token", "xoxb-", alnum | dash, 24},
	{"Slack token", "xoxp-", alnum | dash, 24},
	{"Slack token", "xoxa-", alnum | dash, 24},
	{"Slack token", "xapp-", alnum | dash, 24},
	{"Slack webhook", "hooks.slack.com/services/", base64Std, 40},
	{"Discord webhook", "discord.com/api/webhooks/", base64URL | base64Std, 60},
	{"SendGrid key", "SG.", base64URL | dot, 60},
	{"Hugging Face token", "hf_", alnum, 30},
	{"Perplexity key", "pplx-", alnum, 40},
	{"Replicate token", "r8_", alnum, 34},
	{"Groq key", "gsk_", alnum, 40},
	{"xAI key", "xai-", alnum, 60},
	{"npm token", "npm_", alnum, 36},
	{"PyPI token", "pypi-Ag", base64URL, 48},
	{"RubyGems key", "rubygems_", lower | digit, 48},
	{"Docker token", "dckr_pat_", base64URL, 24},
	{"Vault token", "hvs.", base64URL, 24},
	{"DigitalOcean token", "dop_v1_", lower | digit, 64},
	{"Shopify token", "shpat_", alnum, 32},
	{"Linear key", "lin_api_", alnum, 40},
	{"Supabase key", "sb_secret_", base64URL, 24},
	{"Supabase token", "sbp_", lower | digit, 40},
	{"age key", "AGE-SECRET-KEY-1", upper | digit, 58},
}

// A shape is a secret with more structure than a format.
// match is given the text from the prefix on.
type shape struct {
	name   string
	prefix string
	match  func(s string) (start, end int)
}

var shapes = [...]shape{
	{"private key", pemBegin, pemKey},
	{"private key", "PuTTY-User-Key-File-", puttyKey},
	{"JSON web token", "eyJ", webToken},
	{"URL password", "://", urlPassword},
}

// An openerTable maps the hash of three bytes to one more than the first row whose prefix may start with them.
// The rows of shapes follow those of formats.
type openerTable [1 << openerBits]uint8

const openerBits = 14

var openers = sync.OnceValue(func() *openerTable {
	var t openerTable
	for i := len(shapes) - 1; i >= 0; i-- {
		t[opener(first3(shapes[i].prefix))] = uint8(len(formats) + 1)
	}
	for i := len(formats) - 1; i >= 0; i-- {
		t[opener(first3(formats[i].prefix))] = uint8(i + 1)
	}
	return &t
})

func first3(s string) uint32 { return uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0]) }

// opener hashes the low three bytes of x. The multiplier's zeros shift the fourth out.
func opener(x uint32) uint32 { return x * 0x3779b100 >> (32 - openerBits) }

// next returns the first place from i on where a prefix may start, or len(text).
func (t *openerTable) next(text string, i int) int {
	// Four places for each load and branch. This loop is where the output filter spends its time.
	for ; i+8 <= len(text); i += 4 {
		s := text[i : i+8]
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if t[opener(uint32(x))]|t[opener(uint32(x>>8))]|t[opener(uint32(x>>16))]|t[opener(uint32(x>>24))] != 0 {
			break
		}
	}
	for ; i+3 <= len(text); i++ {
		if t[opener(first3(text[i:]))] != 0 {
			return i
		}
	}
	return len(text)
}

// Tokens yields, in order, the parts of text that are in a known secret format.
func Tokens(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		table := openers()
		for i := table.next(text, 0); i < len(text); i = table.next(text, i+1) {
			if span, ok := tokenAt(text, i, int(table[opener(first3(text[i:]))])-1); ok {
				if !yield(span) {
					return
				}
				i = span.End - 1
			}
		}
	}
}

// HasToken reports whether any part of text is in a known secret format.
func HasToken(text string) bool {
	for range Tokens(text) {
		return true
	}
	return false
}

// tokenAt tries the rows from first on.
func tokenAt(text string, i, first int) (Span, bool) {
	s := text[i:]
	for k := first; k < len(formats); k++ {
		f := &formats[k]
		if s[0] != f.prefix[0] || !strings.HasPrefix(s, f.prefix) || inWord(text, i) {
			continue
		}
		body := f.body.run(s[len(f.prefix):])
		if len(body) >= f.min && !madeUp(body) {
			return Span{i, i + len(f.prefix) + len(body), f.name}, true
		}
	}
	for k := range shapes {
		if sh := &shapes[k]; s[0] == sh.prefix[0] && strings.HasPrefix(s, sh.prefix) && !inWord(text, i) {
			if start, end := sh.match(s); end > start {
				return Span{i + start, i + end, sh.name}, true
			}
		}
	}
	return Span{}, false
}

func inWord(text string, i int) bool {
	const blob = 24
	if i == 0 || !alnum.has(text[i]) {
		return false
	}
	if alnum.has(text[i-1]) {
		return !afterEscape(text[:i])
	}
	// Base64 has punctuation of its own, and any short prefix turns up in enough of it.
	before := text[max(0, i-blob):i]
	return len(before) == blob && text[i-1] != '=' && (base64URL.all(before) || base64Std.all(before)) && opaque(before)
}

// afterEscape reports whether the letter or digit that ends s is no part of a word:
// the end of \n, %20 or a terminal colour.
func afterEscape(s string) bool {
	n := len(s)
	colour := strings.TrimRight(s[max(0, n-24):n-1], "0123456789;")
	return n >= 2 && s[n-2] == '\\' || n >= 3 && s[n-3] == '%' || strings.HasSuffix(colour, "\x1b[")
}

// madeUp reports whether a token's body is one that documentation would show.
func madeUp(body string) bool {
	return strings.HasSuffix(body, "EXAMPLE") || strings.Contains(body, placeholderTag) ||
		strings.Trim(body, "xX0._-") == ""
}

const pemBegin = "-----BEGIN "

// pemKey matches what lies between the two marker lines of a private key.
// A marker with no key material after it, as in source code, is not a key.
func pemKey(s string) (start, end int) {
	const longestLabel = 48
	label, _, ok := strings.Cut(s[len(pemBegin):min(len(s), len(pemBegin)+longestLabel)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return 0, 0
	}
	start = len(pemBegin) + len(label) + len("-----")
	body := s[start:min(len(s), start+MaxToken)]
	if n := strings.Index(body, "-----"); n >= 0 {
		body = body[:n]
	} else {
		body = (base64Std | space | backslash).run(body)
	}
	const shortestLine = 40
	for word := range base64Std.words(body) {
		if len(word) >= shortestLine {
			lead := len(space.run(body))
			return start + lead, start + len(strings.TrimRight(body, " \t\r\n"))
		}
	}
	return 0, 0
}

// MaxToken bounds the length of a private key. An 8192-bit RSA key takes 6.4 KB.
const MaxToken = 16 << 10

func puttyKey(s string) (start, end int) {
	s = s[:min(len(s), MaxToken)]
	start, end = strings.Index(s, "Private-Lines:"), strings.Index(s, "Private-MAC:")
	if start < 0 {
		return 0, 0
	}
	return start, end
}

func webToken(s string) (start, end int) {
	const shortestPart = 14
	for part := range 3 {
		run := base64URL.run(s[end:min(len(s), MaxToken)])
		if len(run) < shortestPart || part == 1 && !strings.HasPrefix(run, "eyJ") || madeUp(run) {
			return 0, 0
		}
		end += len(run)
		if part < 2 {
			if end >= min(len(s), MaxToken) || s[end] != '.' {
				return 0, 0
			}
			end++
		}
	}
	return 0, end
}

// urlPassword matches the password in "://user:password@host".
func urlPassword(s string) (start, end int) {
	const longestAuthority = 512
	authority := s[3:min(len(s), longestAuthority)]
	authority, _, _ = strings.Cut(authority, "/")
	if !strings.Contains(authority, "@") {
		return 0, 0 // nearly every URL
	}
	if n := strings.IndexAny(authority, " \t\r\n\"'`<>\\"); n >= 0 {
		authority = authority[:n]
	}
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return 0, 0
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	if password == user || Common(password) {
		return 0, 0
	}
	start = 3 + len(user) + 1
	return start, start + len(password)
}

// Unfinished returns where a token may begin that more text would complete or lengthen, or len(text).
// likely says that it has a format's whole prefix, rather than a few letters that many words start with.
func Unfinished(text string) (start int, likely bool) {
	from := max(0, len(text)-MaxToken)
	if strings.Contains(text[from:], pemBegin) { // much faster than LastIndex
		i := strings.LastIndex(text[from:], pemBegin)
		label, body, closed := strings.Cut(text[from+i+len(pemBegin):], "-----")
		if closed && strings.Contains(label, "PRIVATE KEY") && !strings.Contains(body, "-----") && keyMaterial(body) ||
			!closed && (upper|space|dash).all(label) {
			return from + i, true
		}
	}
	word := len(text)
	for word > from && !space.has(text[word-1]) {
		word--
	}
	for i := word; i < len(text); i++ {
		s := text[i:]
		if len(s) >= 3 && openers()[opener(first3(s))] == 0 || inWord(text, i) {
			continue
		}
		for k := range formats {
			if body, ok := strings.CutPrefix(s, formats[k].prefix); ok && formats[k].body.all(body) {
				return i, true
			} else if strings.HasPrefix(formats[k].prefix, s) {
				return i, false
			}
		}
		for k := range shapes {
			if body, ok := strings.CutPrefix(s, shapes[k].prefix); ok && !strings.ContainsAny(body, "/\"'") {
				return i, alnum.has(s[0])
			} else if strings.HasPrefix(shapes[k].prefix, s) {
				return i, false
			}
		}
	}
	return len(text), false
}

// keyMaterial reports whether what follows a key's first line could be the key, rather than code or prose.
func keyMaterial(body string) bool {
	return strings.Contains(body, "Proc-Type:") || (base64Std | space | backslash | dash).all(body)
}
