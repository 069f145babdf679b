package main

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestUninstallingTheMCPPrefixRestoresTheSettings(t *testing.T) {
	t.Parallel()
	const file = "~/.claude/settings.json"
	for _, own := range []string{
		"{\r\n\t\"env\": {\"A\": \"1\"}\r\n}\r\n", `{"env":{ }}`, "{\n  \"model\": \"x\"\n}\n",
	} {
		w := testenv.NewWorld(t, testenv.Ordinary)
		w.Write(file, own)
		w.Sh("guard install --mcp")
		if !strings.Contains(w.Read(file), w.Path("~/.local/share/guard/guard-shell-prefix")) {
			t.Errorf("installing gave: %s", w.Read(file))
		}
		if own[1] == '\n' {
			w.Sh("guard uninstall --mcp")
			if strings.Contains(w.Read(file), "prefix") || !strings.Contains(w.Read(file), "hooks") {
				t.Errorf("uninstall --mcp left: %s", w.Read(file))
			}
		}
		if w.Sh("guard uninstall"); w.Read(file) != own {
			t.Errorf("%q has become %q", own, w.Read(file))
		}
	}

	w := testenv.NewWorld(t, testenv.Ordinary)
	const own = `{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/opt/logger"}}`
	w.Write(file, own)
	if r := w.Run("guard", "install", "--mcp"); r.Status != 1 || w.Read(file) != own {
		t.Errorf("with a prefix of the user's: %v", r)
	}
}

func TestAServerGetsOnlyWhatItsEntryGives(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, testenv.Ordinary)
	aws := w.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n")
	own, others := w.Secret(), w.Secret()
	w.Env = append(w.Env, "OWN_TOKEN="+own, "OTHER_TOKEN="+others, "CLAUDE_PID=1")
	w.Write("server", `#!/bin/sh
		(env; cat ~/.aws/credentials) > seen
		echo "{\"a\":\"$OWN_TOKEN\"}"; echo $OWN_TOKEN >&2`)
	w.Write(".mcp.json", "\ufeff"+`{"mcpServers": {
		"a": {"command": "./server", "env": {"OWN_TOKEN": "${OWN_TOKEN}"}},
		"b": {"command": "./server", "env": {"OTHER_TOKEN": "a value that only b has"}},
		"c": {"command": "./server", "args": ["c"], "env": {"OTHER_TOKEN": "${OTHER_TOKEN}"}},
		"d": {"command": 1}}}`)
	w.Sh("ln -s " + testenv.Guard + " ~/guard-shell-prefix")
	for line, want := range map[string]string{
		"./server":    own,
		"./server c":  others,
		"./server ''": "",
		testenv.Guard + " exec --with aws -- ./server": aws,
	} {
		w.Sh("rm -f seen")
		r := w.Run(w.Path("~/guard-shell-prefix"), line)
		seen := w.Read("seen")
		if r.Status != 0 || w.Leaks(r.Out) > 0 || w.Leaks(seen) != w.Leaks(want) || !strings.Contains(seen, want) {
			t.Errorf("%s has %d secrets, and gives %v", line, w.Leaks(seen), r)
		}
	}
}
