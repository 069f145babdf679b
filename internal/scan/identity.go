package scan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/secret"
	"guard/internal/words"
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
	id.pattern = regexp.MustCompile(`(?i)` + strings.Join(spaced, `[\s\p{Zs}]+`)) // All of it is quoted.
	return id
}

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
				hits = append(hits, hit{secret.Span{Start: m[0], End: m[1], Name: "your identity, from scan.identity"}, Identity})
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

// scanPerson looks at "Name <email> time zone".
func (s *Scanner) scanPerson(at Place, line string) {
	name, rest, _ := strings.Cut(line, "<")
	email, _, _ := strings.Cut(rest, ">")
	person := name + "<" + email + ">"
	for _, h := range s.hits(person) {
		s.report(at, h.of, h.Name, person[h.Start:h.End])
	}
	if namesHost(name, email, s.Host) {
		s.report(at, Host, "this computer's name", person)
	}
}

// genericHosts say nothing about whose computer it is, with or without a number after them.
const genericHosts words.List = "localhost localdomain local ubuntu debian fedora centos rocky alpine arch archlinux manjaro nixos kali linux mint pop-os " +
	"raspberrypi mac macbook macbook-pro macbook-air imac mac-mini mac-studio pc desktop laptop computer workstation server host home " +
	"docker docker-desktop container devcontainer codespace codespaces vagrant vm wsl sandbox runner runsc buildkitsandbox build builder ci dev test"

// namesHost reports whether a name or an address gives the host name away.
// A host that is called what its owner or their mail domain is called does not count.
func namesHost(name, email, host string) bool {
	host = strings.ToLower(host)
	label, _, _ := strings.Cut(host, ".")
	if stem := strings.TrimRight(label, "0123456789-"); label == "" || genericHosts.Has(stem) {
		return false
	}
	// With no user.email, git makes one from the host name and whatever the network puts after it.
	_, domain, _ := strings.Cut(strings.ToLower(email), "@")
	labels := strings.Split(domain, ".")
	const private words.List = "local localdomain localhost lan home internal intranet private (none)"
	ownDomain := len(labels) > 2 && !words.List("co com org net ac edu gov noreply").Has(labels[1])
	if labels[0] == label && (len(labels) == 1 || private.Has(labels[len(labels)-1]) || ownDomain) {
		return true
	}
	inName := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.Contains(inName, label) && (strings.Contains(strings.ToLower(name), "@"+label) || len(inName) > 1 && strings.ContainsAny(label, "-0123456789"))
}
