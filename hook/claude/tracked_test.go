package claude

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestChangesToATrackedFileAreHidden(t *testing.T) {
	const key = "ghp_" + "q7Zk2Lm9Xw4Tb8Rv" + "n3Hc6Jd1Pf5Ys0Geu2Wa"
	h := newHome(t)
	path := h.dir + "/app/config.py"
	written, saved := time.Now().Add(-time.Hour), time.Now().Add(-time.Minute)
	save := func(content string, at time.Time) {
		h.write("app/config.py", content)
		if err := os.Chtimes(path, at, at); err != nil {
			t.Fatal(err)
		}
	}
	const noMembers, file = `"x": 0`, `"tool_input": {"file_path": "HOME/app/config.py"}`
	expect := func(event, members string, want time.Time) answer {
		t.Helper()
		a := h.send(event, members)
		if info, err := os.Stat(path); err != nil || !info.ModTime().Equal(want) {
			t.Fatalf("after %s %s, the file's time is not %v", event, members, want)
		}
		return a
	}

	save("a = 1\n", written)
	expect("PostToolUse", `"tool_name": "Write", `+file, written)
	save("a = 2\n", saved)
	expect("PostToolBatch", noMembers, saved) // The change is harmless.

	save("token = '"+key+"'\n", saved)
	for _, release := range [][2]string{{"PreToolUse", `"tool_name": "Agent"`}, {"Stop", noMembers}, {"SessionEnd", noMembers}} {
		if a := expect("PostToolBatch", noMembers, written); !strings.Contains(a.Specific.Context, "config.py changed") {
			t.Errorf("the agent is not told: %+v", a)
		}
		expect(release[0], release[1], saved)
	}
	for _, want := range []string{"block", ""} {
		if a := expect("UserPromptSubmit", `"prompt": "go on"`, written); a.Decision != want {
			t.Errorf("got %+v, want the decision %q", a, want)
		}
	}

	// A save while the time is set back stands.
	saved = saved.Add(time.Second)
	save("token = '"+key+"' # new\n", saved)
	expect("Stop", noMembers, saved)

	// Only the same agent's Read ends the tracking, and a resumed session starts it again.
	expect("PostToolUse", `"agent_id": "sub", "tool_name": "Read", `+file, saved)
	expect("PostToolBatch", noMembers, written)
	expect("Stop", noMembers, saved)
	expect("PostToolUse", `"tool_name": "Read", `+file, saved)
	expect("PostToolBatch", noMembers, saved)
	expect("SessionStart", `"source": "resume"`, written)
}
