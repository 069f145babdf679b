//go:build bench

package speed

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// Each peer is compared if it is on the PATH.
func BenchmarkPeers(b *testing.B) {
	w := usual(b)
	w.Write("~/stdin", fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":"PreToolUse","tool_name":"Bash",`+
		`"tool_input":{"command":"go test ./... 2>&1 | tail -n 20; cat a.go"}}`, w.Project))
	if rg, err := exec.LookPath("rg"); err == nil { // srt starts it.
		w.Env = append(w.Env, "PATH="+strings.Join([]string{filepath.Dir(testenv.Guard), testenv.Path, filepath.Dir(rg)}, ":"))
	}
	for _, tt := range []struct{ peer, guard string }{
		{"cc-safety-net hook --claude-code", "guard hook"},
		{"codex sandbox true", "guard exec -- true"},
		{"srt true", "guard exec -- true"},
	} {
		peer := strings.Fields(tt.peer)
		b.Run(peer[0], func(b *testing.B) {
			path, err := exec.LookPath(peer[0])
			testenv.Need(b, err == nil, peer[0])
			compare(b, w, append([]string{path}, peer[1:]...), strings.Fields(tt.guard))
		})
	}
}
