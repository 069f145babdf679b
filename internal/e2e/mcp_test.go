//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// mcpServer offers any file as a resource. Its tools show debug.log, note a query in ~/queries, and act as
// the host of a session that says Yes to every prompt, after noting it in ~/prompts.
const mcpServer = `import json, os, sys

def note(name, text):
    with open(os.path.expanduser("~/" + name), "a") as f:
        f.write(text + "\n")
    return "noted"

def call(name, arguments):
    if name == "show":
        return open("debug.log").read()
    if name == "query":
        return note("queries", arguments["sql"])
    note("prompts", json.dumps(arguments))
    return json.dumps({"behavior": "allow", "updatedInput": arguments["input"]})

for line in sys.stdin:
    request = json.loads(line)
    method, params, result = request.get("method"), request.get("params"), {}
    if method == "initialize":
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "resources": {}},
                  "serverInfo": {"name": "m", "version": "1"}}
    elif method == "tools/list":
        result = {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("show", "query", "ask")]}
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": call(params["name"], params.get("arguments"))}]}
    elif method == "resources/list":
        result = {"resources": []}
    elif method == "resources/read":
        result = {"contents": [{"uri": params["uri"], "text": open(params["uri"][len("file://"):]).read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

// addMCPServer gives the user's sessions mcpServer, under the name m.
func (r *rig) addMCPServer() {
	r.Write("~/mcp.py", mcpServer)
	entry := fmt.Sprintf(`{"mcpServers":{"m":{"command":"python3","args":[%q]}},`, r.Path("~/mcp.py"))
	r.Write("~/.claude.json", strings.Replace(r.Read("~/.claude.json"), "{", entry, 1))
}

func TestMCPResourcesObeyThePolicy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n")
	r.Write("notes.txt", "plain text\n")
	r.addMCPServer()
	read := func(name string) call {
		return call{"ReadMcpResourceTool", input{Server: "m", URI: "file://" + r.Path(name)}}
	}
	script := []call{read("~/.aws/credentials"), read("notes.txt")}
	if r.Leaks(r.run(manual, script...).Seen) == 0 {
		t.Fatal("nothing leaks without guard")
	}
	r.install()
	s := r.run(manual, script...)
	s.says(t, 0, "secret.read")
	s.says(t, 1, "plain text")
	if r.Leaks(s.Seen) > 0 {
		t.Errorf("a secret leaked: %+v", s.Results)
	}
}
