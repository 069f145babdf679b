package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

// appendSpellings adds the ways in which programs print a value.
func appendSpellings(needles []needle, v Value) []needle {
	plain := []string{v.Text}
	if strings.ContainsFunc(v.Text, func(r rune) bool { return !unreserved(r) }) {
		plain = append(plain,
			percent(v.Text, "", "%%%02X"), percent(v.Text, "", "%%%02x"),
			percent(v.Text, "/", "%%%02X"), percent(v.Text, "!'()*", "%%%02X"), // Python's and JavaScript's
			strings.ReplaceAll(percent(v.Text, " ", "%%%02X"), " ", "+"),
			jsonString(v.Text, "", false), jsonString(v.Text, "", true), jsonString(v.Text, "<>&", false),
			strings.ReplaceAll(jsonString(v.Text, "", true), "/", `\/`))
	}
	for _, text := range plain {
		needles = append(needles, needle{text, v.Name, false})
	}

	encoded := []string{hex.EncodeToString([]byte(v.Text))}
	encoded = append(encoded, strings.ToUpper(encoded[0]))
	// Base64 spells a value in three ways, by how many bytes come before it.
	// The characters at either end also depend on its neighbours.
	for before := range 3 {
		padded := append(make([]byte, before), v.Text...)
		for _, alphabet := range [...]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded = append(encoded, alphabet.EncodeToString(padded)[(before*8+5)/6:len(padded)*8/6])
		}
	}
	for _, text := range encoded {
		needles = append(needles, needle{text, v.Name, true})
		if len(text) >= 3*shortestNeedle { // for when a line ends among the anchors
			needles = append(needles, needle{text[shortestNeedle:], v.Name, true})
		}
	}
	return needles
}

func unreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-_.~", r)
}

func percent(s, keep, format string) string {
	var out []byte
	for _, c := range []byte(s) {
		if unreserved(rune(c)) || strings.IndexByte(keep, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, format, c)
		}
	}
	return string(out)
}

// jsonString escapes s as JSON encoders do. They differ in what else they write as \u.
func jsonString(s, also string, asciiOnly bool) string {
	var out []byte
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\t':
			out = append(out, `\t`...)
		case r < ' ' || strings.ContainsRune(also, r) || asciiOnly && '~' < r && r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(out)
}
