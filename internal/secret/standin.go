package secret

import "strings"

// Every placeholder that guard makes, but for a number's, has one of these in it.
const (
	placeholderTag = "guard-masked"
	hexTag         = "67756172642d6d61736b6564" // placeholderTag, for values that have to decode
	base64Tag      = "guard+masked"
)

// StandIn returns a placeholder with the shape of a secret value, which programs accept in its place.
// A URL stays a URL, a number a number, and a token keeps its prefix and at least its length.
func StandIn(value string) string {
	fill := func(n int) string { return placeholderTag + strings.Repeat("x", max(0, n-len(placeholderTag))) }
	scheme, rest, isURL := strings.Cut(value, "://")
	encoded := strings.TrimPrefix(value, "base64:") // Laravel writes its key with this prefix.
	switch {
	case digit.all(value):
		return strings.Repeat("0", len(value))
	case isURL && len(scheme) <= 24 && (lower | digit | base64Sign).all(scheme):
		// A host that cannot exist, so that a test never reaches the real service.
		if strings.Contains(rest, "@") {
			return scheme + "://guard:" + placeholderTag + "@" + placeholderTag + ".invalid/masked"
		}
		return scheme + "://" + placeholderTag + ".invalid/masked"
	case strings.HasPrefix(value, "{"):
		return `{"` + placeholderTag + `":true}`
	case len(value) >= 32 && len(value)%2 == 0 && strings.Trim(value, "0123456789abcdefABCDEF") == "":
		return hexTag + strings.Repeat("0", len(value)-len(hexTag))
	case len(value) >= 24 && strings.HasSuffix(value, "=") && base64Std.all(encoded):
		start := value[:len(value)-len(encoded)] + base64Tag
		padding := value[len(strings.TrimRight(value, "=")):]
		return start + strings.Repeat("A", max(0, len(value)-len(start)-len(padding))) + padding
	case strings.Contains(value, "@") && plain(value):
		return placeholderTag + "@" + placeholderTag + ".invalid"
	}
	if prefix := Prefix(value); prefix != "" {
		return prefix + fill(len(value)-len(prefix))
	}
	return fill(min(len(value), 128))
}

// RedactionTag starts the mark that replaces a secret in output.
const RedactionTag = "[guard-redacted"

// HasStandIn reports whether text holds a placeholder or a redaction mark of guard's.
func HasStandIn(text string) bool {
	return strings.Contains(text, placeholderTag) || strings.Contains(text, RedactionTag) ||
		strings.Contains(text, hexTag) || strings.Contains(text, base64Tag)
}
