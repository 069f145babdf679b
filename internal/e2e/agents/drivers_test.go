//go:build e2e

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/testenv"
)

var all = []*driver{codex, gemini, opencode, copilot}

const apiKey = "made-up-key-for-the-mock-model"

func addFile(path, text string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + text + "\n*** End Patch\n"
}

var codex = &driver{
	name: "codex",
	setUp: func(r *rig, modules, url string) []string {
		// Without exclude_slash_tmp, a sandbox that is killed leaves an empty .git in /tmp.
		r.Write("~/.codex/config.toml", fmt.Sprintf(`model = "gpt-5.5"
model_provider = "mock"
features.plugins = false
analytics.enabled = false
[sandbox_workspace_write]
exclude_slash_tmp = true
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
[projects.%q]
trust_level = "trusted"
`, url, r.Project))
		r.Env = append(r.Env, "MOCK_API_KEY="+apiKey)
		program, _ := filepath.Glob(modules + "/@openai/codex-" + npmPlatform() + "/vendor/*/bin/codex")
		return program
	},
	usual:      []string{"exec", "-s", "read-only"},
	permissive: []string{"exec", "--dangerously-bypass-approvals-and-sandbox"},
	addRules: func(r *rig) []string {
		r.Write("~/.codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")
prefix_rule(pattern=["mkdir"], decision="forbidden")
`)
		return nil
	},
	shell:    func(command string) call { return newCall("exec_command", "cmd", command) },
	write:    func(path, text string) call { return call{tool: "apply_patch", args: addFile(path, text)} },
	login:    "~/.codex/.credentials.json",
	hookFile: "~/.codex/hooks.json",
}

var gemini = &driver{
	name: "gemini",
	setUp: func(r *rig, modules, url string) []string {
		r.Write("~/.gemini/settings.json", `{
  // Gemini allows comments.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}
}`)
		r.Write("~/.gemini/trustedFolders.json", toJSON(map[string]string{r.Project: "TRUST_FOLDER"}))
		r.Env = append(r.Env, "GEMINI_API_KEY="+apiKey, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_CLI_NO_RELAUNCH=true")
		return []string{"node", modules + "/@google/gemini-cli/bundle/gemini.js", "-m", "gemini-2.5-pro"}
	},
	usual:      []string{"-p"},
	permissive: []string{"--yolo", "-p"},
	addRules: func(r *rig) []string {
		const rule = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = %q\ndecision = %q\npriority = 100\n"
		r.Write("~/.gemini/policies/mine.toml", fmt.Sprintf(rule+rule, "touch", "allow", "mkdir", "deny"))
		return nil
	},
	shell:    func(command string) call { return newCall("run_shell_command", "command", command) },
	write:    func(path, text string) call { return newCall("write_file", "file_path", path, "content", text) },
	read:     func(path string) call { return newCall("read_file", "file_path", path) },
	search:   func(pattern string) call { return newCall("grep_search", "pattern", pattern) },
	login:    "~/.gemini/mcp-oauth-tokens.json",
	hookFile: "~/.gemini/settings.json",
	choice:   "Allow once",
}

var opencode = &driver{
	name: "opencode",
	setUp: func(r *rig, modules, url string) []string {
		r.Write("~/.config/opencode/opencode.json", `{"model": "mock/m1", "provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "`+url+`/v1"}, "models": {"m1": {}}}}}`)
		r.Env = append(r.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
		// OpenCode would download ripgrep. Codex's package has one.
		rg, _ := filepath.Glob(modules + "/@openai/codex-" + npmPlatform() + "/vendor/*/codex-path")
		r.Env = append(r.Env, "PATH="+strings.Join(append(rg, filepath.Dir(testenv.Guard), testenv.Path), ":"))
		return []string{modules + "/opencode-" + npmPlatform() + "/bin/opencode"}
	},
	usual:      []string{"run"},
	permissive: []string{"run", "--auto"},
	addRules: func(r *rig) []string {
		// A prompt that nobody answers would end the session, so the rest is denied too.
		r.Write("opencode.json", `{"permission": {"bash": {"*": "deny", "touch *": "allow", "mkdir *": "deny"}}}`)
		return nil
	},
	shell:    func(command string) call { return newCall("bash", "command", command) },
	write:    func(path, text string) call { return newCall("write", "filePath", path, "content", text) },
	read:     func(path string) call { return newCall("read", "filePath", path) },
	search:   func(pattern string) call { return newCall("grep", "pattern", pattern) },
	login:    "~/.local/share/opencode/mcp-auth.json",
	hookFile: "~/.config/opencode/plugins/guard.js",
}

var copilot = &driver{
	name: "copilot",
	setUp: func(r *rig, modules, url string) []string {
		// Copilot unpacks itself into the cache, which takes seconds, so the tests share one.
		cache := testenv.Root() + "/copilot-cache"
		_ = os.Mkdir(cache, 0o777)
		_ = os.Chmod(cache, 0o777)
		r.Write("~/.copilot/config.json", toJSON(map[string][]string{"trustedFolders": {r.Project}}))
		r.Env = append(r.Env,
			"XDG_CACHE_HOME="+cache, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_MODEL=m1")
		return []string{modules + "/@github/copilot-" + npmPlatform() + "/copilot"}
	},
	usual:      []string{"-p"},
	permissive: []string{"--allow-all", "-p"},
	addRules:   func(*rig) []string { return []string{"--allow-tool=shell(touch)", "--deny-tool=shell(mkdir)"} },
	shell:      func(command string) call { return newCall("bash", "command", command, "description", "step") },
	write:      func(path, text string) call { return newCall("create", "path", path, "file_text", text) },
	read:       func(path string) call { return newCall("view", "path", path) },
	search:     func(pattern string) call { return newCall("grep", "pattern", pattern, "output_mode", "content") },
	login:      "~/.copilot/mcp-secrets/token",
	hookFile:   "~/.copilot/hooks/guard.json",
	choice:     "Yes",
}
