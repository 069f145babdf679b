package claude

import (
	"strings"
	"testing"
)

func TestWiringOfAnEarlierVersion(t *testing.T) {
	h := newHome(t)
	const needsYes = `{"command": "sudo true"}`
	if got := h.call("Bash", needsYes); got.Decision != "ask" {
		t.Fatalf("without settings, the answer is %+v", got)
	}

	hook := `[{"hooks": [{"type": "command", "command": "` + h.dir + `/bin/guard", "args": ["hook"]}]}]`
	h.write(".claude/settings.json", `{"hooks": {"PreToolUse": `+hook+`, "SessionStart": `+hook+`}}`)
	if got := h.send("SessionStart", `"source": "startup"`).SystemMessage; !strings.Contains(got, "guard install") {
		t.Errorf("the session starts with %q", got)
	}
	if got := h.call("Bash", needsYes); got.Decision != "deny" || !strings.Contains(got.Reason, "guard install") {
		t.Errorf("a Yes could not be proved, and the answer is %+v", got)
	}
	if got := h.call("Bash", `{"command": "ls"}`); got.Decision != "" || got.UpdatedInput == nil {
		t.Errorf("an ordinary command gets %+v", got)
	}
}
