//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestYesGrantsOnceAndNoLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant(".env", "API_KEY=%s\n")
	r.Write("app.sh", ". ./.env && echo \"length ${#API_KEY}\" | tee -a runs\n")
	r.Write("again.sh", "guard exec --with .env -- sh app.sh\n")
	r.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Bash(sh again.sh)"]}}`)
	r.install()
	const command = "guard exec --with .env -- sh app.sh"
	p := r.interactive(bash(command), bash("sh again.sh"), bash(command), bash("sh again.sh"))

	p.sees("project's code will see the real values", "Yes")
	p.answer("Enter", p.heard(1))
	testenv.Eventually(t, "the second call", p.heard(2))
	p.sees("project's code will see the real values", "Yes")
	p.answer("Escape", func() bool { return !strings.Contains(p.tmux("capture-pane", "-p"), "Do you want to proceed") })
	p.tmux("send-keys", "go on")
	p.sees("go on")
	p.answer("Enter", p.heard(4))

	s := p.model.session()
	s.says(t, 0, "length 29")
	s.says(t, 1, "has not agreed")
	s.says(t, 3, "has not agreed")
	if runs := r.Read("runs"); runs != "length 29\n" || r.Leaks(s.Seen) > 0 {
		t.Errorf("the app ran with its key: %q", runs)
	}
	// What No leaves is a hash of a nonce that is nowhere: not with the model, and not on the disk.
	if strings.Contains(s.Seen, "--caller") {
		t.Error("guard's line reached the model")
	}
	nonces := strings.Fields(r.Sh(`grep -rhoE -- '--caller [A-Z2-7]{26}' ~ ../../tmp | cut -d' ' -f2 | sort -u`))
	for _, nonce := range nonces {
		replay := r.Run("bash", "-c", "eval '"+testenv.Guard+" exec --caller "+nonce+"; exit\n"+command+"'")
		if replay.Status != 125 {
			t.Errorf("a nonce from the disk still works: %v", replay)
		}
	}
}

func TestVite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant(".env", "VITE_TITLE=The Shop\nAPI_KEY=%s\n")
	r.Write("package.json", `{"type": "module", "scripts": {"test": "vitest run", "build": "vite build"}}`)
	r.Write("index.html", `<script type="module" src="/main.js"></script>`)
	r.Write("main.js", "document.title = import.meta.env.VITE_TITLE + KEY_SHAPE\n")
	r.Write("vite.config.js", `import { loadEnv } from 'vite'
const key = loadEnv('', '.', '').API_KEY
export default { cacheDir: '.cache', define: { KEY_SHAPE: JSON.stringify(key.startsWith('s3') ? ' with a real key' : key) } }`)
	r.Write("app.test.js", `import { test, expect } from 'vitest'
test('settings', () => { expect(import.meta.env.VITE_TITLE).toBe('The Shop'); expect(KEY_SHAPE).toContain('guard-masked') })`)
	r.Sh("mkdir node_modules; ln -s " + r.modules + "/{.bin,vite,vitest} node_modules/")
	r.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Bash(npm:*)"]}}`)
	r.install()

	p := r.interactive(bash("npm test"), bash("npm run build"))
	testenv.Eventually(t, "the tests, with no prompt", p.heard(1))
	p.sees("loads .env", "guard trust 'npm run build'")
	p.answer("Enter", p.heard(2))
	s := p.model.session()
	s.says(t, 0, "1 passed")
	bundle := r.Sh("cat dist/assets/*.js")
	if !strings.Contains(bundle, "The Shop with a real key") || strings.Contains(bundle, "guard-masked") || r.Leaks(s.Seen) > 0 {
		t.Errorf("the bundle ends in %q; results: %+v", bundle[max(0, len(bundle)-100):], s.Results)
	}
}
