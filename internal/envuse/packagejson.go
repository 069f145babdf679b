package envuse

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// packageScriptRole follows "npm run NAME", or the same for another manager, into package.json.
func packageScriptRole(c *shell.Command, operands []string, depth int) programs.Role {
	if len(operands) > 1 && (operands[0] == "run" || operands[0] == "run-script") {
		operands = operands[1:]
	}
	if len(operands) == 0 || depth > maxDepth {
		return programs.NoRole
	}
	dir := workDir(c, shell.Syntax{Values: "--prefix -C --dir --cwd", Whole: true})
	m := readManifest(dir)
	name := operands[0]
	if name == "t" && m.Scripts[name] == "" {
		name = "test"
	}
	script, isDefined := m.Scripts[name]
	if !isDefined && c.Name != "npm" {
		script = strings.Join(operands, " ") // The others run an installed program, as in "yarn vitest".
	}
	script = m.Scripts["pre"+name] + "\n" + script + "\n" + m.Scripts["post"+name]

	role, onlyChecks := scriptRole(script, dir, depth)
	family, builds := programs.Family(name), mentionsBuild(script)
	namedAsCheck := family == "test" || role != programs.NoRole && programs.CheckVerbs.Has(family)
	serves := isDefined && programs.ServeScripts.Has(family)
	switch {
	case role >= programs.Consumes:
		return role
	case !builds && (namedAsCheck || onlyChecks):
		return programs.Checks
	case role == programs.Loads:
		return role
	case builds || !serves:
		return programs.NoRole
	case m.mayLoadDotenv() || c.Name == "bun": // bun loads .env by itself.
		return programs.Consumes
	}
	return programs.NoRole
}

// A manifest is the part of package.json that says what a script does.
type manifest struct {
	Scripts map[string]string `json:"scripts"`
	text    string
}

// readManifest reads the nearest package.json at or above dir. Without one, the manifest is empty.
func readManifest(dir string) (m manifest) {
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if text, err := fsys.Read(filepath.Join(dir, "package.json")); err == nil {
			m.text = strings.TrimPrefix(text, "\ufeff")
			_ = json.Unmarshal([]byte(m.text), &m) // npm will say what is wrong with it.
			return m
		}
		if dir == "/" {
			break
		}
	}
	return m
}

// mayLoadDotenv reports whether the package depends on a loader of .env, or has workspaces that may.
func (m manifest) mayLoadDotenv() bool {
	const signs words.List = `dotenv @nestjs/config "workspaces"`
	return signs.Any(m.text, strings.Contains)
}
