package secret

import (
	"encoding/base64"
	"strings"

	"guard/internal/words"
)

// publicToken reports whether the token at s is one that its service means to be shipped in every copy of an app.
func publicToken(text string, s Span) bool {
	switch token := text[s.Start:s.End]; {
	case strings.HasPrefix(token, "AIza"):
		return publicGoogleKey(text[max(0, s.Start-Context/2):s.Start], text[s.End:min(len(text), s.End+Context/2)])
	case strings.HasPrefix(token, "eyJ"):
		return anonymousWebToken(token)
	}
	return false
}

// publicGoogleKey reports whether a Google API key is one for Firebase or for a map in a page, by the text around it.
// The same format serves for keys that cost money, such as Gemini's, so a key with another name is never cleared.
// See https://firebase.google.com/docs/projects/api-keys.
func publicGoogleKey(before, after string) bool {
	const (
		publicNames words.List = "firebase current_key google_crash_reporting_api_key maps/api/js geo.api_key"
		plainNames  words.List = "apikey api_key"
		configNames words.List = "authDomain messagingSenderId firebaseapp.com firebaseio.com storageBucket GCM_SENDER_ID"
	)
	// The name is the last word before the key, not counting the words with which XML introduces a value.
	lead := strings.ToLower(before)
	for _, markup := range [...]string{"<string>", "</key>", "android:value", `translatable="false"`} {
		lead = strings.ReplaceAll(lead, markup, " ")
	}
	lead = strings.TrimRight(lead, " \t\r\n\"'`\\:=>")
	name := lead[strings.LastIndexAny(lead, " \t\n\"'`,{>")+1:]
	if publicNames.Any(name, strings.Contains) {
		return true
	}
	return plainNames.Has(name) && configNames.Any(before+after, strings.Contains)
}

// anonymousWebToken reports whether token is Supabase's key for visitors who have not logged in.
func anonymousWebToken(token string) bool {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(payload) // What cannot be decoded is not public.
	return strings.Contains(string(claims), `"role":"anon"`)
}
