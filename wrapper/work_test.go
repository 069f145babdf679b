package wrapper_test

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestHintFitsTheProgram(t *testing.T) {
	testenv.NeedLinux(t, "the messages of GNU's grep and tar")
	w := blind(t)
	w.PlantUsual()
	w.Write("a.txt", "API_KEY\n")
	w.Write("app.py", "open('.env')")
	w.Write("vague.sh", "test -r .env && cat .env 2>/dev/null || { echo Error loading .env file; exit 1; }")
	w.expect(w.call("grep -r API_KEY ."), 2, "\nguard: .env holds secrets, so grep left it out[^\n]*\n$")
	w.expect(w.call("MODE=a python3 app.py"), 1,
		"--with .env -- env 'MODE=a' python3 app.py\n.*--masked -- env 'MODE=a' python3 app.py\n$")
	w.expect(w.call("tar cf ~/a.tar ."), 2, "--with .env -- tar [^\n]*\n$")
	w.expect(w.call(`echo "checking context: no permission to read from '$PWD/.env'"; false`), 1,
		"list it in .dockerignore")
	w.expect(w.call("sh vague.sh"), 1, "^Error loading .env file\nguard: .env holds secrets")
	w.expect(w.call("echo 'log.Fatal(\"Error loading .env\")'; false"), 1, "^[^\n]*\n$")
}

// Node's dotenv takes an unreadable file for a missing one, so the server would start without its settings.
func TestOwnProgramThatLoadsEnvAsks(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "node", "npm")
	w.PlantUsual()
	w.Write("node_modules/dotenv/index.js",
		`try { exports.text = require('fs').readFileSync('.env', 'utf8') } catch { exports.text = '' }`)
	w.Write("config.js", "module.exports = require('dotenv').text\n")
	w.Write("server.js", "console.log(require('./config').length)\n")
	w.Write("other.js", "console.log('other')\n")
	w.Write("package.json", `{"scripts": {"api": "node server.js"}}`)
	w.expect(w.refusing("node server.js"), 0, "(?m)^0$")
	w.expect(w.approve("node server.js", "loads .env"), 0, "^48\n$")
	w.expect(w.approve("npm run -s api", "loads .env"), 0, "^48\n$")
	w.expect(w.call("node other.js"), 0, "^other\n$")

	w.Sh("cp server.js second.js; cp server.js third.js") // The Yes for server.js lasts.
	const bothReasons = "^guard: `git push(?s).*Also: `node second.js` loads .env"
	w.expect(w.approve("node second.js && git push -f 2>/dev/null", bothReasons), 128, "^48\n$")

	// The command that a prompt offers can be typed as it stands.
	const command = "MODE=a node third.js 'a b' 2>&1"
	_, offer, _ := strings.Cut(w.hook(command).Reason, "for good: ")
	w.Sh(offer)
	w.expect(w.call(command), 0, "^48\n$")
}
