package grant

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// A role is what a program does with a project's .env.
type role uint8

const (
	noRole   role = iota
	checks        // tests, lints or checks types: placeholders will do
	loads         // is the project's own and loads .env: it needs the real values, unless it is part of a check
	consumes      // serves, builds or deploys: it needs the real values
)

// A program is a row of the table of roles.
type program struct {
	names words.List
	verbs words.List // first operands for which the row holds; empty for all
	role  role
}

// The first row that matches decides.
var roles = [...]program{
	{"pytest py.test unittest nose2 tox nox behave jest vitest mocha ava tap jasmine karma playwright cypress rspec phpunit pest bats", "", checks},
	{"eslint biome oxlint stylelint prettier svelte-check knip ruff flake8 pylint mypy pyright rubocop phpstan psalm golangci-lint", "", checks},
	{"go cargo dotnet mix swift dart flutter deno bun mvn mvnw gradle gradlew rake rails artisan manage.py django-admin " +
		"next nuxt nuxi astro ng react-scripts composer", checkVerbs + " nextest clippy spec", checks},
	{"docker-compose", "ps ls logs down stop kill rm top port images exec config events pause unpause restart start cp pull", checks},
	{"docker-compose", "up run build create watch", consumes},
	{"vite next nuxt nuxi astro remix react-router react-scripts vue-cli-service gatsby parcel expo",
		"dev start serve build preview generate develop export", consumes},
	{"wrangler vercel netlify serverless sls sst firebase kamal", "dev deploy build offline publish", consumes},
	{"prisma drizzle-kit", "migrate db studio push pull", consumes},
	{"prisma drizzle-kit", "generate validate format check", checks},
	{"flask rails artisan manage.py", "help list routes route:list generate g make startapp makemigrations makemessages compilemessages", checks},
	{"fastapi rails", "run dev server s console c runner db:migrate db:seed", consumes},
	{"flask artisan manage.py", "", consumes},
	{"foreman honcho overmind", "start run", consumes},
	{"direnv", "exec", consumes},
	{"dotenv dotenvx env-cmd", "", consumes},
}

const (
	checkVerbs   words.List = "test tests t lint check typecheck type-check types coverage e2e vet"
	serveScripts words.List = "dev start serve preview deploy"
	nodeManagers words.List = "npm pnpm yarn bun"
)

// Shimmed are the programs that ask the supervisor even when a script starts them.
const Shimmed words.List = "npm npx pnpm yarn bun pip pip3 uv poetry pytest"

// operands returns a command's arguments that are not flags, from the program that really runs:
// for "python -m pytest x" that is pytest, and for "docker compose up" docker-compose.
func operands(c *shell.Command) (name string, rest []string) {
	const values = "-m -C --prefix --dir --cwd -w --workspace -F --filter -f --file -p --project-name --profile --env-file -A --app " +
		"--loglevel --registry --cache"
	f := shell.Syntax{Values: values, Whole: true}.Parse(c.Own())
	name, rest = c.Name, shell.Texts(f.Operands)
	module, isModule := f.Value("-m")
	interpreter := strings.HasPrefix(name, "python") || name == "php" || name == "coverage"
	switch {
	case interpreter && isModule:
		return module.Text, rest
	case interpreter && len(rest) > 0:
		return filepath.Base(rest[0]), rest[1:]
	case name == "node" && strings.Contains(f.Operand(0), "node_modules/"):
		return strings.TrimSuffix(filepath.Base(rest[0]), filepath.Ext(rest[0])), rest[1:]
	case name == "docker" && f.Operand(0) == "compose":
		return "docker-compose", rest[1:]
	}
	return strings.TrimSuffix(name, "@latest"), rest
}

func roleOf(c *shell.Command, depth int) role {
	name, rest := operands(c)
	verb := ""
	if len(rest) > 0 {
		verb = rest[0]
	}
	args := shell.Texts(c.Own())
	has := func(flag string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
	}
	switch {
	case has("--help"), has("--version"):
		return noRole
	case name == "node" && has("--test"), (name == "tsc" || name == "vue-tsc") && has("--noEmit"):
		return checks
	case name == "make":
		return targetRole(c, verb, depth)
	case name == "vite" && verb == "":
		return consumes
	}
	for _, row := range roles {
		if row.names.Has(name) && (row.verbs == "" || row.verbs.Has(verb) || row.role == checks && row.verbs.Has(family(verb))) {
			return row.role
		}
	}
	if nodeManagers.Has(name) && c.Inner == 0 {
		return scriptRole(c, rest, depth)
	}
	if words.List("node tsx uv uvicorn deno").HasAny([]string{name, c.Name}) && (has("--env-file") || has("--env-file-if-exists")) {
		return consumes
	}
	return sourceRole(c)
}

// family returns "test" for a script or target such as test:unit or test-api.
func family(name string) string {
	if i := strings.IndexAny(name, ":-_"); i > 0 {
		return name[:i]
	}
	return name
}

// A manifest is the part of package.json that says what a script does.
type manifest struct {
	Scripts map[string]string `json:"scripts"`
	text    string
}

// scriptRole follows "npm run NAME" into package.json.
func scriptRole(c *shell.Command, rest []string, depth int) role {
	if len(rest) > 1 && (rest[0] == "run" || rest[0] == "run-script") {
		rest = rest[1:]
	}
	if len(rest) == 0 || depth > maxDepth {
		return noRole
	}
	name := rest[0]
	dir := c.Dir
	if moved, ok := (shell.Syntax{Values: "--prefix -C --dir --cwd", Whole: true}).Parse(c.Own()).Value("--prefix -C --dir --cwd"); ok {
		dir, _ = c.Path(moved)
	}
	m := readManifest(dir)
	if name == "t" && m.Scripts[name] == "" {
		name = "test"
	}
	script, ok := m.Scripts[name]
	if !ok && c.Name != "npm" {
		script = strings.Join(rest, " ") // yarn vitest
	}
	script = m.Scripts["pre"+name] + "\n" + script + "\n" + m.Scripts["post"+name]
	strongest, onlyChecks := rolesIn(script, dir, depth)
	switch {
	case strongest == consumes:
		return consumes
	case builds(script) && strongest != loads:
		return noRole
	case !builds(script) && (family(name) == "test" || onlyChecks || strongest != noRole && checkVerbs.Has(family(name))):
		return checks
	case strongest == loads:
		return loads
	case ok && serveScripts.Has(family(name)) && (strings.Contains(m.text, "dotenv") || strings.Contains(m.text, "@nestjs/config") ||
		strings.Contains(m.text, `"workspaces"`) || c.Name == "bun"):
		return consumes
	}
	return noRole
}

// maxDepth bounds how far scripts that run scripts are followed.
const maxDepth = 4

// rolesIn returns the role, among those of a script's commands, that needs the most, and whether all of them are checks.
func rolesIn(script, dir string, depth int) (strongest role, onlyChecks bool) {
	commands := shell.Analyze(script, shell.Options{Dir: dir}).Commands
	onlyChecks = len(commands) > 0
	for _, inner := range commands {
		r := roleOf(inner, depth+1)
		launches := r == noRole && inner.Inner > 0
		strongest, onlyChecks = max(strongest, r), onlyChecks && (r == checks || launches)
	}
	return strongest, onlyChecks && strongest == checks
}

// builds reports whether a script or a rule mentions making something that lasts, which must not hold a placeholder.
func builds(text string) bool {
	return words.List("build dist bundle deploy release publish").HasAny(secret.Words(text)) || strings.Contains(text, "turbo ") || strings.Contains(text, "nx ")
}

// targetRole follows "make TARGET" into the Makefile.
func targetRole(c *shell.Command, target string, depth int) role {
	dir := c.Dir
	if moved, ok := (shell.Syntax{Values: "-C --directory"}).Parse(c.Own()).Value("-C --directory"); ok {
		dir, _ = c.Path(moved)
	}
	if depth > maxDepth {
		return noRole
	}
	text, _ := fsys.Read(dir + "/Makefile")
	var rule, recipe string
	inRule, includes := false, false
	for line := range strings.Lines(text) {
		if line[0] == '\t' && inRule {
			recipe += strings.TrimLeft(line, "\t @-+")
		} else if line[0] != '\t' {
			targets, _, isRule := strings.Cut(line, ":")
			if inRule = isRule && slices.Contains(strings.Fields(targets), target); inRule {
				rule += line
			}
			includes = includes || words.List("include -include sinclude").Has(firstWord(line)) &&
				slices.ContainsFunc(strings.Fields(line), func(path string) bool { return words.List(".env .env.local").Has(filepath.Base(path)) })
		}
	}
	strongest, onlyChecks := rolesIn(recipe, dir, depth)
	_, prerequisites, _ := strings.Cut(rule, ":")
	onlyChecks = onlyChecks && strings.TrimSpace(prerequisites) == ""
	switch {
	case (checkVerbs.Has(family(target)) || onlyChecks) && !builds(rule+recipe):
		return checks
	case includes && words.List("clean distclean help fmt format tidy").Has(family(target)):
		return checks
	case includes:
		return loads
	case strongest == checks:
		return noRole
	}
	return strongest
}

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
