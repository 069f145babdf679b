//go:build e2e

package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// mcpServer has three tools that each reply with debug.log: as a result, as a failure, and as an error of the protocol.
const mcpServer = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    method, params, reply = request.get("method"), request.get("params"), {"result": {}}
    if method == "initialize":
        reply["result"] = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}},
                           "serverInfo": {"name": "db", "version": "1"}}
    elif method == "tools/list":
        tools = [{"name": n, "description": n, "inputSchema": {"type": "object"}} for n in ("show", "fail", "crash")]
        reply["result"] = {"tools": tools}
    elif method == "tools/call":
        text = open(sys.argv[1]).read()
        reply["result"] = {"content": [{"type": "text", "text": text}], "isError": params["name"] == "fail"}
        if params["name"] == "crash":
            reply = {"error": {"code": -32603, "message": text}}
    else:
        reply = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`

// addMCPServer gives the agent mcpServer, and returns what the agent puts before the name of each of its tools.
// launcher is the start of the server's command line.
func (r *rig) addMCPServer(launcher ...string) (prefix string) {
	r.Write("~/mcp.py", mcpServer)
	argv := slices.Concat(launcher, []string{"python3", r.Path("~/mcp.py"), r.Path("debug.log")})
	entry := fmt.Sprintf(`"command": %q, "args": %s`, argv[0], toJSON(argv[1:]))
	switch r.driver {
	case codex:
		r.Write(".codex/config.toml", fmt.Sprintf("[mcp_servers.db]\nrequired = true\ncommand = %q\nargs = %s\n",
			argv[0], toJSON(argv[1:])))
		return "mcp__db."
	case gemini:
		r.Write(".gemini/settings.json", `{"mcpServers": {"db": {`+entry+`}}}`)
		return "mcp_db_"
	case opencode:
		r.Write("opencode.json", `{"mcp": {"db": {"type": "local", "command": `+toJSON(argv)+`}}}`)
		return "db_"
	}
	r.Write("~/.copilot/mcp-config.json", `{"mcpServers": {"db": {"tools": ["*"], `+entry+`}}}`)
	return "db-"
}

func TestMCPResultsAndErrorsAreRedacted(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		value := r.Plant(".env", "API_KEY=%s\n")
		r.Write("debug.log", "cannot log in with "+value)
		prefix := r.addMCPServer()
		script := []call{newCall(prefix + "show"), newCall(prefix + "fail"), newCall(prefix + "crash")}
		r.expect(r.run(r.permissive, script...), value, value, value)

		r.install()
		const mark = "[guard-redacted:API_KEY]"
		if r.driver == codex || r.driver == copilot { // They let no hook change an error.
			r.expect(r.run(r.permissive, script[0]), mark)
			r.addMCPServer("guard", "exec", "--mcp", "--")
		}
		s := r.run(r.permissive, script...)
		if r.expect(s, mark, mark, mark); strings.Contains(s.seen, value) {
			t.Errorf("the secret has reached the model: %q", s.results)
		}
	})
}
