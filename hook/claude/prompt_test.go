package claude

import (
	"fmt"
	"strings"
	"testing"
)

func TestSecretsInPrompts(t *testing.T) {
	const mixed = "q7Zk2Lm9" + "Xw4Tb8Rv" + "n3Hc6Jd1" + "Pf5Ys0Ge" + "u2Wa"
	h := newHome(t)
	h.write("app/.env.local", "DB_PASSWORD=correct-horse-staple\nAPP_SECRET=hunter22\n")
	for prompt, want := range map[string]string{
		"use\r\nghp_" + mixed + " for it":                 "GitHub token, on line 2",
		`why is api_key = "` + mixed + `" refused?`:       "value of api_key",
		"log in with correct-horse-staple.":               "your own DB_PASSWORD",
		"ask bountyhunter22":                              "",
		"is it hunter22?":                                 "your own APP_SECRET",
		"ghp_" + mixed + " #not-a-secret":                 "",
		"<task-notification>token=" + mixed:               "",
		"keys start with sk- or AKIAIOSFODNN7EXAMPLE":     "",
		"look at 3f2b8c1e-7a4d-4e9b-b6c5-0d8e2f1a7c93 in": "",
	} {
		a := h.send("UserPromptSubmit", fmt.Sprintf(`"prompt": %q`, prompt))
		if (a.Decision == "block") != (want != "") || !strings.Contains(a.Reason, want) || want != "" && !strings.Contains(a.Reason, "#not-a-secret") {
			t.Errorf("%q: want %q, got %+v", prompt, want, a)
		}
		if strings.Contains(a.Reason, mixed[:6]) || strings.Contains(a.Reason, "horse") || strings.Contains(a.Reason, "hunter") {
			t.Errorf("the reason holds the secret: %s", a.Reason)
		}
	}
}
