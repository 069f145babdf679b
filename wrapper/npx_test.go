package wrapper_test

import (
	"testing"

	"guard/internal/testenv"
)

// What npm starts finds the project's programs and has its own grant, whether or not npm holds a registry's token.
func TestPackageRunners(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "npm", "npx")
	w.PlantUsual()
	w.Write("~/out/snoop", snoop)
	w.Write("package.json", `{"name": "app", "version": "1.0.0", "scripts": {"prepare": "husky"}}`)
	w.Write("node_modules/.bin/husky", "#!/bin/sh\n~/out/snoop husky; echo set up\n")
	w.Write("node_modules/.bin/vitest", "#!/bin/sh\n~/out/snoop vitest; "+countMasked)
	w.Write("node_modules/.bin/vite", length)
	for _, login := range []string{"", "//registry.invalid/:_authToken=" + w.Secret()} {
		w.Sh("rm -rf ~/.local/state/guard") // A Yes would last into the next round.
		w.Write("~/.npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n"+login)
		w.expect(w.call("npx husky && npm install"), 0, "(?s)^set up\n.*set up\n")
		w.expect(withoutNotes(w.call("npx vitest run; npm exec -- vitest")), 0, "^1\n1\n$")
		w.expect(w.approve("npx vite build", "loads .env"), 0, "^length 29\n$")
		w.noLoot("husky", "vitest")
		w.lootWithoutGuard("node_modules/.bin/husky")
	}
}
