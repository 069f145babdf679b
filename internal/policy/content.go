package policy

import (
	"strings"
	"unicode/utf8"

	"guard/internal/dotenv"
	"guard/internal/secret"
)

// HoldsSecret reports whether a file of this class, which [Read] gave as content, may hold a secret.
func (c Class) HoldsSecret(content string) bool {
	switch c {
	case Ordinary:
		return false
	case Listed:
		return true
	case Dotenv, Envrc:
		return len(content) > MaxFile || dotenv.HasSecret(content)
	case PEM:
		return strings.Contains(content, "PRIVATE KEY") || secret.HasToken(content)
	case Settings:
		return len(secret.Find(content)) > 0 || unreadable(content)
	case Data:
		return dataHoldsSecret(content)
	}
	return strings.Trim(content, "\ufeff{}[] \t\r\n") != ""
}

func dataHoldsSecret(content string) bool {
	// A program called "token" and a Keynote deck are not data.
	for _, magic := range [...]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "PK\x03\x04"} {
		if strings.HasPrefix(content, magic) {
			return false
		}
	}
	if unreadable(content) {
		return true
	}
	content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff"))
	if strings.HasPrefix(content, "-----BEGIN") || strings.HasPrefix(content, "ssh-") {
		return PEM.HoldsSecret(content)
	}
	oneWord := !strings.ContainsAny(content, " \n{[<:")
	return oneWord && !secret.Placeholder(content) || secret.Suspect(content)
}

// unreadable reports whether content is raw key bytes, or text in an encoding that hides its secrets.
func unreadable(content string) bool {
	return strings.Contains(content, "\x00") || len(content) <= MaxFile && !utf8.ValidString(content)
}
