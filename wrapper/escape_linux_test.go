package wrapper_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"guard/internal/testenv"
)

// escapes set the title, clear the screen with the 8-bit CSI, overwrite the line and reverse the text.
const escapes = "\x1b]0;x\a\u009b2J\x7f\r\u202e"

func TestNoTerminalEscape(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	w.Project += "/p" + escapes
	w.Env = append(w.Env, "E="+escapes, "CLAUDE_CONFIG_DIR="+w.Path("~/c"+escapes))
	w.Write("a.txt", "")
	w.pushable()
	w.Plant(".env", "# "+escapes+"\nAPI_KEY=%s\n")
	w.Plant(escapes+".env", "API_KEY=%s\nVITE_TITLE='"+escapes[:strings.IndexByte(escapes, '\r')]+"'\n")
	w.Write("k"+escapes, w.key())
	w.Write("s"+escapes, "#!/bin/sh\n")
	w.Write("bad/.guard.toml", `"\u001b]0;x" = 1`)
	w.Write(".claude/settings.json", `{"env":{"LD_PRELOAD":`+jsonText("/"+escapes)+`}}`)
	shown := regexp.MustCompile(`\\(x1b|u001b|033|E)\]0;x`)
	check := func(what, out string) {
		t.Helper()
		isControl := func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(out) || strings.ContainsFunc(out, isControl) || !shown.MatchString(out) {
			t.Errorf("%s prints %q", what, out)
		}
	}

	for _, fields := range []string{
		bashEvent("cat '" + escapes + ".env'"),
		bashEvent("guard exec --with '" + escapes + ".env' -- true"),
		bashEvent("git clean -fd '" + "k" + escapes + "'"),
		`"PreToolUse","tool_name":"Read","tool_input":{"file_path":` + jsonText(escapes+".env") + `}`,
		`"PreToolUse","tool_name":` + jsonText("mcp__"+escapes) +
			`,"tool_input":{"path":` + jsonText(escapes+".env") + `}`,
		`"PostToolUse","tool_name":"Edit","tool_input":{"file_path":` + jsonText("s"+escapes) +
			`,"old_string":"a long old text","new_string":"a long new text"}`,
		`"SessionStart"`,
		`"ConfigChange","source":"local_settings","file_path":` + jsonText(w.Path(".claude/settings.local.json")),
	} {
		if strings.Contains(fields, "ConfigChange") {
			w.Write(".claude/settings.local.json", `{"env":{`+jsonText(escapes)+`:"x"}}`)
		}
		var answer struct {
			SystemMessage, Reason string
			HookSpecificOutput    struct{ PermissionDecisionReason, AdditionalContext string }
		}
		out := w.Finish(w.hookCommand(fields)).Out
		_ = json.Unmarshal([]byte(out), &answer)
		check(fields, fmt.Sprint(answer))
	}
	for _, command := range []string{
		`"$E"`, `log "-$E"`, `log --since "$E"`, "log", "log --json",
		`check "cat '$E.env'"`, `check --json "cat '$E.env'"`,
		"env", `env --json "$E.env"`, `env "$E"`, `env set --file "$E.env" A=b`, `env copy .env "b$E.env"`,
		`trust "./s$E" --with "$E.env"`, `trust "make '$E'"`, `trust --remove "ls '$E'"`,
		"trust --list", "trust --list --json",
		"scan", "scan --json", `scan "missing$E"`, `scan --ignore "$E"`,
		"install", "install --project", "doctor", "doctor --json", "uninstall",
		`exec -- "$E"`, `exec --with "$E" -- true`, `exec -- sh -c 'guard exec --with "$E.env" -- true "$E"'`,
		`exec -- sh -c 'cat "$E.env" 2>/dev/null; echo .env: Permission denied; git add -A; false'`,
		`exec -- sh -c 'git add -- "k$E"; git commit -qm "$E" && git push -q 2>&1'`,
		"scan --push", "exec -- sh -c 'cd bad; guard log'",
	} {
		check("guard "+command, w.Run("bash", "-c", "guard "+command).Out)
	}
	check("the log's file", w.Read("~/.local/state/guard/audit.jsonl"))
}

func TestNamesWithNewlines(t *testing.T) {
	everywhere(t, func(w *world) {
		w.Project += "/one\ntwo"
		w.Plant(".env", "API_KEY=%s\n")
		w.Plant("a\n/.env.b\nc", "API_KEY=%s\n")
		w.Plant("~/other\nproject/.env", "API_KEY=%s\n")
		w.Write("~/out/loot", "")
		peek := []string{"sh", "-c", `cat .env a*/.env.* "$0/.env" > ~/out/loot`, w.Path("~/other\nproject")}
		for range 2 { // the second time from the cache
			w.Run(append(confined, peek...)...)
			w.expect(testenv.Result{Out: w.Read("~/out/loot")}, 0, "^$")
		}
		w.Run(peek...)
		if w.Leaks(w.Read("~/out/loot")) != 3 {
			w.t.Error("without guard, not all of them leak")
		}
		w.expect(w.Confined("guard env set --file a*/.env.* PORT=1 && guard env a*/.env.*"), 0,
			`^set PORT in a\\n/.env.b\\nc`+"\nAPI_KEY=<guard-masked>\nPORT=1\n$")
		w.expect(w.Run("guard", "scan", "a\n"), 1, `^a\\n/.env.b\\nc`)
		w.expect(w.call("echo hi"), 0, "^hi\n$")
		w.Write("count.sh", "#!/bin/sh\ngrep -c API_KEY .env\n")
		w.Sh("guard trust ./count.sh")
		w.expect(w.call("./count.sh"), 0, "^1\n$")
	})
}
