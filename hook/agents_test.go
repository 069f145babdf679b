package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/opencode"
	"guard/internal/agent"
	"guard/internal/consent"
	"guard/internal/policy"
)

var agents = []hook.Agent{codex.Agent{}, gemini.Agent{}, opencode.Agent{}, copilot.Agent{}}

const planted = "correct-horse-staple"

// A home is a throw-away home directory, with a project that has a .env.
type home struct {
	*hook.Hook
	t       testing.TB
	project string
}

func newHome(t testing.TB) *home {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	getenv := func(name string) string { return map[string]string{"HOME": dir}[name] }
	dirs, err := policy.FindDirs(getenv)
	if err != nil {
		t.Fatal(err)
	}
	dirs.Self = "/my tools/guard"
	var profiles []*agent.Profile
	for _, a := range agents {
		profiles = append(profiles, a.Profile())
	}
	h := &home{t: t, project: dir + "/proj"}
	h.Hook = &hook.Hook{Dirs: dirs, Agents: profiles, Getenv: getenv, Environ: func() []string { return nil }}
	h.write("proj/README.md", "hello\n")
	h.write("proj/.env", "DB_PASSWORD="+planted+"\n")
	h.write(".aws/credentials", "[default]\n")
	t.Chdir(h.project)
	return h
}

func (h *home) write(name, content string) {
	path := filepath.Join(h.Dirs.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// send has an agent answer one of its captured events, in which each old text is replaced by the new one after it.
func (h *home) send(a hook.Agent, name string, replacements ...string) (string, error) {
	data, err := os.ReadFile(filepath.Join(payloads, a.Profile().Program, name+".json"))
	if err != nil {
		h.t.Fatal(err)
	}
	event := strings.ReplaceAll(strings.NewReplacer(replacements...).Replace(string(data)), "/home/dev", h.Dirs.Home)
	h.Event, _, _ = strings.Cut(name, "-")
	if a.Profile() == &opencode.Profile { // The plugin adds these two.
		event = strings.Replace(event, "{", `{"event":"`+h.Event+`","directory":"`+h.project+`",`, 1)
	}
	answer, err := h.Answer(a.Answer, []byte(event))
	return strings.TrimPrefix(strings.TrimSpace(string(answer)), "{}"), err
}

var payloads, _ = filepath.Abs("../testdata/payloads")

// Each captured event passes as it is, and is stopped or cleaned once it names a secret.
func TestCapturedEvents(t *testing.T) {
	const read, write, hidden = "secret.read", "secret.write", "guard-redacted"
	token := "ghp_" + "q7Zk2Lm9Xw4Tb8Rv" + "n3Hc6Jd1Pf5Ys0Geu2Wa"
	h := newHome(t)
	for a, tests := range map[hook.Agent][]struct{ event, old, new, want string }{
		codex.Agent{}: {
			{"PreToolUse-Bash", "README.md", ".env", read},
			{"PreToolUse-view_image", "README.md", ".env", read},
			{"PreToolUse-mcp__files__peek", "README.md", ".env", read},
			{"PreToolUse-apply_patch", "a.c", ".env", write},
			{"PostToolUse-Bash", "hello", planted, hidden},
			{"PostToolUse-mcp__files__peek", "hello", planted, hidden},
			{"UserPromptSubmit", `"go"`, `"` + token + `"`, "secret.prompt"},
		},
		gemini.Agent{}: {
			{"BeforeTool-run_shell_command", "README.md", ".env", read},
			{"BeforeTool-read_file", "README.md", ".env", read},
			{"BeforeTool-mcp_files_peek", "README.md", ".env", read},
			{"BeforeTool-list_directory", `"."`, `"~/.aws"`, read},
			{"BeforeTool-grep_search", `"."`, `"~/.aws"`, read},
			{"BeforeTool-glob", "*.md", "~/.aws/*", read},
			{"BeforeTool-write_file", "new.txt", ".env", write},
			{"BeforeTool-replace", "new.txt", ".env", write},
			{"AfterTool-read_file", "hello", planted, hidden},
			{"AfterTool-mcp_files_peek", "hello", planted, hidden},
			{"AfterTool-run_shell_command", "hello", planted, hidden},
			{"AfterTool-grep_search", "README.md", ".env", `outside protected files:\n---\n"`},
			{"BeforeAgent", `"go"`, `"see @.env"`, read},
		},
		opencode.Agent{}: {
			{"tool.execute.before-bash", "README.md", ".env", read},
			{"tool.execute.before-read", "README.md", ".env", read},
			{"tool.execute.before-files_peek", "README.md", ".env", read},
			{"tool.execute.before-grep", `"pattern"`, `"include": ".e*", "pattern"`, read},
			{"tool.execute.before-glob", "*.md", "~/.aws/*", read},
			{"tool.execute.before-write", "new.txt", ".env", write},
			{"tool.execute.before-edit", "new.txt", ".env", write},
			{"tool.execute.before-apply_patch", "a.c", ".env", write},
			{"tool.execute.after-read", "hello", planted, hidden},
			{"tool.execute.after-files_peek", "hello", planted, hidden},
			{"chat.message", `"go"`, `"<path>.env</path>", "synthetic": true`, read},
		},
		copilot.Agent{}: {
			{"preToolUse-bash", "README.md", ".env", read},
			{"preToolUse-view", "README.md", ".env", read},
			{"preToolUse-files-peek", "README.md", ".env", read},
			{"preToolUse-grep", `"output_mode"`, `"glob": "**/*", "output_mode"`, read},
			{"preToolUse-rg", `"pattern"`, `"paths": ".env", "pattern"`, read},
			{"preToolUse-glob", "*.md", "~/.aws/*", read},
			{"preToolUse-create", "n.txt", ".env", write},
			{"preToolUse-edit", "n.txt", ".env", write},
			{"preToolUse-apply_patch", "a.c", ".env", write},
			{"postToolUse-view", "hello", planted, hidden},
			{"postToolUse-bash", "hello", planted, hidden},
			{"postToolUse-files-peek", "hello", planted, hidden},
			{"userPromptSubmitted", `"go"`, `"` + token + `"`, "secret.prompt"},
		},
	} {
		for _, tt := range tests {
			if got, err := h.send(a, tt.event); err != nil || strings.Contains(got, "guard:") {
				t.Errorf("%s, as captured: %s, %v", tt.event, got, err)
			}
			got, err := h.send(a, tt.event, tt.old, tt.new)
			if err != nil || !strings.Contains(got, tt.want) || strings.Contains(got, planted) {
				t.Errorf("%s, with %s: want %s, got %s, %v", tt.event, tt.new, tt.want, got, err)
			}
		}
	}
}

func TestUnknownInputBlocks(t *testing.T) {
	h := newHome(t)
	for _, a := range agents {
		args, event := a.ShellEvent(h.project, "ls")
		h.Event = args[len(args)-1]
		inputs := []string{"", "{}", "[]", "null", strings.Replace(event, `"command"`, `"script"`, 1), strings.Replace(event, `"ls"`, `["ls"]`, 1)}
		for _, other := range agents {
			if _, event := other.ShellEvent(h.project, "ls"); other != a {
				inputs = append(inputs, event)
			}
		}
		for _, input := range inputs {
			if answer, err := h.Answer(a.Answer, []byte(input)); err == nil {
				t.Errorf("%s answers %q with %q", a.Profile().Title, input, answer)
			}
		}
	}
}

// A Yes from another terminal is for one call: the same tool, with the same input.
func TestAllowingAToolsCall(t *testing.T) {
	h := newHome(t)
	write := func(text string) string {
		got, err := h.send(gemini.Agent{}, "BeforeTool-write_file", "new.txt", "~/.bashrc", `"hi`, `"`+text)
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	id := regexp.MustCompile(`guard allow (\w+)`).FindStringSubmatch(write("one"))[1]
	approvals := consent.Approvals(h.Dirs.State)
	r, err := approvals.Find(id)
	if err != nil || !strings.Contains(write("one"), id) || approvals.Allow(r) != nil {
		t.Fatalf("the request does not wait under one ID: %v", err)
	}
	if other, first, second := write("two"), write("one"), write("one"); other == "" || first != "" || second == "" {
		t.Errorf("another call gets %q, the allowed one %q, and then %q", other, first, second)
	}
}

func TestCodexKeepsItsPatchesOutOfTheShell(t *testing.T) {
	const patch = "\n*** Begin Patch\n*** Add File: a\n+$(date)\n*** End Patch\nEOF"
	h := newHome(t)
	for command, isPatch := range map[string]bool{
		"apply_patch <<'EOF'" + patch:               true,
		`cd "a b" && apply_patch <<'EOF'` + patch:   true,
		"apply_patch <<EOF" + patch:                 false,
		"apply_patch <<'EOF'" + patch + "\nsh x":    false,
		"sh x && apply_patch <<'EOF'" + patch:       false,
		"cd $(sh x) && apply_patch <<'EOF'" + patch: false,
		"BASH_ENV=x apply_patch <<'EOF'" + patch:    false,
		"apply_patch <<'EOF' > >(sh x)" + patch:     false,
		"./apply_patch <<'EOF'" + patch:             false,
	} {
		_, event := codex.Agent{}.ShellEvent(h.project, command)
		if answer, err := h.Answer(codex.Agent{}.Answer, []byte(event)); err != nil || (len(answer) == 0) != isPatch {
			t.Errorf("%q gets %s, %v", command, answer, err)
		}
	}
}

// No input makes an adapter panic, or give an answer that is not JSON.
func FuzzAnswer(f *testing.F) {
	for i, a := range agents {
		_, event := a.ShellEvent("/nowhere", "ls")
		f.Add(uint8(i), event)
	}
	f.Fuzz(func(t *testing.T, i uint8, event string) {
		h := newHome(t)
		h.Event, h.StaticOnly = "preToolUse", true
		if answer, _ := agents[int(i)%len(agents)].Answer(h.Hook, []byte(event)); len(answer) > 0 && !json.Valid(answer) {
			t.Errorf("the answer is %q", answer)
		}
	})
}
