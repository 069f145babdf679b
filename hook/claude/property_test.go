package claude

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Settings put together at random, with any spacing, come back byte for byte.
func TestRandomSettingsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	for range 150 {
		ending := pick("\n", "\r\n")
		space := func() string { return pick("", "", " ", ending+"  ", ending+"\t") }
		some := func(open, shut string, items ...string) string {
			random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
			return open + space() + strings.Join(items[:random.IntN(len(items)+1)], ","+space()) + space() + shut
		}
		rules := func() string { return some("[", "]", `"Bash(exit)"`, `"Read(\u00e9 <&>)"`, `"~/a"`, `"~/b"`) }
		groups := func() string {
			return some("[", "]", `{"hooks":[]}`, `{"matcher":"Bash","hooks":[{"type":"command","command":"other"}]}`)
		}
		settings := pick("", "\ufeff") + some("{", "}", `"model": "opus"`, `"n":1.50`,
			`"permissions":`+some("{", "}", `"allow":`+rules(), `"deny": `+rules(), `"ask":`+rules()),
			`"hooks": `+some("{", "}", `"PreToolUse":`+groups(), `"SessionStart":`+groups(), `"Stop":`+groups()),
			`"sandbox":`+some("{", "}", `"enabled":true`, `"filesystem":`+some("{", "}", `"allowWrite":`+rules(), `"denyRead":`+rules())),
		) + pick("", ending)
		if _, err := decode("settings.json", []byte(settings)); err != nil { // roundTrip would pass over it.
			t.Fatal(err)
		}
		roundTrip(t, settings)
	}
}
