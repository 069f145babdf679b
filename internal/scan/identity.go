package scan

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/secret"
)

// An identity is one of the user's patterns: text in any letter case and spacing, with * for any part of a word.
type identity struct {
	pattern *regexp.Regexp
	literal string // its longest plain part, in lower case, which is far quicker to look for
}

func newIdentity(pattern string) identity {
	var id identity
	var spaced []string
	for word := range strings.FieldsSeq(strings.ToLower(pattern)) {
		parts := strings.Split(word, "*")
		for i, part := range parts {
			if len(part) > len(id.literal) {
				id.literal = part
			}
			parts[i] = regexp.QuoteMeta(part)
		}
		spaced = append(spaced, strings.Join(parts, `[\pL\pN._+-]*`))
	}
	// The user's text has been quoted, so this always compiles.
	id.pattern = regexp.MustCompile(`(?i)` + strings.Join(spaced, `[\s\p{Zs}]+`))
	return id
}

// identityHits returns the places of the user's identity patterns in text.
func (s *Scanner) identityHits(text string) (hits []hit) {
	if len(s.identities) == 0 {
		return nil
	}
	lower := strings.ToLower(text)
	for _, id := range s.identities {
		if !strings.Contains(lower, id.literal) {
			continue
		}
		for _, m := range id.pattern.FindAllStringIndex(text, -1) {
			if wholeWords(text, m[0], m[1]) {
				span := secret.Span{Start: m[0], End: m[1], Name: "your identity, from scan.identity"}
				hits = append(hits, hit{Span: span, typ: Identity})
			}
		}
	}
	return hits
}

// wholeWords reports whether text[start:end] cuts no word in two, so that "Ann" is not found in "Channel".
func wholeWords(text string, start, end int) bool {
	cuts := func(i int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		after, _ := utf8.DecodeRuneInString(text[i:])
		return spacedScript(before) && spacedScript(after)
	}
	return !cuts(start) && !cuts(end)
}

// spacedScript reports whether r is a letter of a script that has cases, and so has spaces between its words.
func spacedScript(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }

// scanPerson scans an author, committer or tagger, which git writes as "Name <email> time zone".
func (s *Scanner) scanPerson(at Place, line string) {
	name, rest, _ := strings.Cut(line, "<")
	email, _, _ := strings.Cut(rest, ">")
	person := name + "<" + email + ">"
	for _, h := range s.hits(person) {
		s.report(at, h.typ, h.Name, person[h.Start:h.End])
	}
	if namesHost(name, email, s.Host) {
		s.report(at, Host, "this computer's name", person)
	}
}
