package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

// appendEncodings appends a needle for each way in which programs print a value.
func appendEncodings(needles []needle, v Value) []needle {
	plain := []string{v.Text}
	if strings.ContainsFunc(v.Text, func(r rune) bool { return !unreserved(r) }) {
		const upperHex, lowerHex = "%%%02X", "%%%02x"
		plain = append(plain,
			percent(v.Text, "", upperHex),
			percent(v.Text, "", lowerHex),
			percent(v.Text, "/", upperHex),                               // Python's quote
			percent(v.Text, "!'()*", upperHex),                           // JavaScript's encodeURIComponent
			strings.ReplaceAll(percent(v.Text, " ", upperHex), " ", "+"), // an HTML form
			jsonString(v.Text, "", false),
			jsonString(v.Text, "", true),                                // Python
			jsonString(v.Text, "<>&", false),                            // Go
			strings.ReplaceAll(jsonString(v.Text, "", true), "/", `\/`), // PHP
		)
	}
	for _, text := range plain {
		needles = append(needles, needle{text: text, name: v.Name})
	}

	encoded := []string{hex.EncodeToString([]byte(v.Text))}
	encoded = append(encoded, strings.ToUpper(encoded[0]))
	// Base64 spells a value in three ways, by how many bytes come before it.
	// The characters at either end also depend on its neighbours, so they are left out.
	for before := range 3 {
		padded := append(make([]byte, before), v.Text...)
		for _, alphabet := range [...]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded = append(encoded, alphabet.EncodeToString(padded)[(before*8+5)/6:len(padded)*8/6])
		}
	}
	for _, text := range encoded {
		needles = append(needles, needle{text: text, name: v.Name, wraps: true})
		// A line break in the first grams hides a needle from the filter, so its remainder is searched for too.
		if len(text) >= 3*shortestNeedle {
			needles = append(needles, needle{text: text[shortestNeedle:], name: v.Name, wraps: true})
		}
	}
	return needles
}

// unreserved reports whether r needs no escape in a URL (RFC 3986, section 2.3), and so none in JSON.
func unreserved(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return true
	}
	return strings.ContainsRune("-_.~", r)
}

// percent escapes s for a URL, writing each byte with format, except unreserved ones and those in keep.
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

// jsonString escapes s as JSON encoders do. They differ in what they write as \u besides control characters:
// the characters in also, and with asciiOnly all that are not ASCII.
func jsonString(s, also string, asciiOnly bool) string {
	var out []byte
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\t':
			out = append(out, `\t`...)
		case r < ' ', strings.ContainsRune(also, r), asciiOnly && '~' < r && r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(out)
}
