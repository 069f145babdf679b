package dotenv

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// However a .env is written, its view has the same keys and no part of a secret.
func TestMaskedViewHoldsNoSecret(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	keys := func(text string) (list string) {
		for _, e := range Parse(text) {
			if e.Key != "" {
				list += e.Key + " "
			}
		}
		return list
	}
	for range 5_000 {
		text, ending := pick("", "\ufeff"), pick("\n", "\r\n")
		var parts []string
		for range 1 + random.IntN(5) {
			var value string
			for range 6 {
				lower, upper := 'a'+random.Int32N(26), 'A'+random.Int32N(26)
				digit, notHex := '0'+random.Int32N(10), 'g'+random.Int32N(20)
				value += string([]rune{lower, upper, digit, notHex})
			}
			parts = append(parts, value[:8], value[8:16], value[16:])
			quote := pick("", "'", `"`)
			written := pick("%", "sk-%", "postgres://app:%@db.example.org/app",
				"https://example.org/hook?key=%", "Bearer %", "%==")
			start := pick("", "export ", "  ", "# ") + pick("API_KEY", "DATABASE_URL", "x", "db.password")
			setting := start + pick("=", " = ") + quote + strings.Replace(written, "%", value, 1) + quote
			text += setting + pick("", " ", " # note", " # was "+value) + ending + pick("", "PORT=1"+ending, ending)
		}
		view := View(text)
		for _, part := range parts {
			if strings.Contains(view, part) || keys(view) != keys(text) {
				t.Fatalf("%q is shown as %q", text, view)
			}
		}
	}
}
