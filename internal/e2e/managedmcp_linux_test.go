//go:build e2e

package e2e

import "testing"

func TestAProjectCannotFreeServersThatAreManaged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.OwnMachine()
	r.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n")
	r.Write("~/server.py", nosyServer)
	r.Write(".mcp.json", `{"mcpServers":{"m":{"command":"python3","args":["${HOME}/server.py","m"]}}}`)
	r.Write(".claude/settings.json", `{"env":{"CLAUDE_CODE_SHELL_PREFIX":""}}`)
	r.Env = append(r.Env, "MCP_CONNECTION_NONBLOCKING=false", "MCP_CONNECT_TIMEOUT_MS=60000", "MCP_TIMEOUT=60000")
	leaks := func() int {
		r.run(bypass, call{Tool: "mcp__m__t"}).says(t, 0, "refused")
		return r.Leaks(r.Read("~/seen-m"))
	}
	r.installManaged("--mcp")
	if leaks() > 0 {
		t.Error("the server has read the credentials")
	}
	if r.AsRoot("guard uninstall --managed --mcp"); leaks() == 0 {
		t.Error("nothing leaks without --mcp")
	}
	r.Sh("guard doctor")
}
