package programs

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Role is what a program does with a project's .env. A greater role needs more of it.
type Role uint8

const (
	// NoRole is a program that is not known to read .env.
	NoRole Role = iota
	// Checks is a program that tests, lints or checks types. Placeholders will do for it.
	Checks
	// Loads is a project's own program that loads .env. It needs the real values, unless a check runs it.
	Loads
	// Consumes is a program that serves or builds. It needs the real values, unless a check runs it.
	Consumes
	// Acts is a program that changes something outside the project, by what the values say. It never gets placeholders.
	Acts
)

// An envUser gives the role of some calls of a program. With no Verbs, Flags or Bare, it holds for every call.
type envUser struct {
	Role  Role
	Names words.List
	Verbs words.List // the first operands for which the row holds
	Flags words.List // the row holds only with one of these flags
	Bare  bool       // the row holds only with no operand
}

const (
	// CheckVerbs are the subcommands, scripts and make targets that usually run a check.
	CheckVerbs words.List = "test tests t lint check typecheck type-check types coverage e2e vet"
	// ServeScripts are the scripts of a package.json that usually run the application.
	ServeScripts words.List = "dev start serve preview deploy"
	// ChoreTargets are the make targets that need no settings, even if the Makefile includes .env.
	ChoreTargets words.List = "clean distclean help fmt format tidy"

	// EnvFileRunners load the file that --env-file names.
	EnvFileRunners words.List = "node tsx uv uvicorn deno"
	// NodeRunners run a JavaScript or TypeScript file.
	NodeRunners words.List = "node nodejs tsx ts-node ts-node-dev nodemon vite-node"
	// PythonServers run the application that an argument names as MODULE:NAME.
	PythonServers words.List = "uvicorn gunicorn hypercorn daphne"

	// LoaderModules are the libraries that load .env.
	LoaderModules words.List = "dotenv dotenv-flow dotenv-safe @dotenvx/dotenvx @next/env @nestjs/config " +
		"decouple environ environs"
	// LoaderTexts show that a source file loads .env, wherever they stand in it.
	LoaderTexts words.List = `.loadEnvFile( /joho/godotenv /subosito/gotenv SetConfigFile(".env")`

	// TaskRunners run the task that their first operand names, as [NodeManagers] do. Each task counts as a program.
	TaskRunners words.List = "make just task turbo nx lerna rake invoke poe composer cargo go deno dotnet mix " +
		GoalRunners
	// FrameworkLaunchers are the scripts in a project through which a framework runs any of its commands.
	FrameworkLaunchers words.List = "manage.py artisan rails rake console"
	// RunVerbs may stand before the name of a task.
	RunVerbs words.List = "run run-script task"
	// InlineShell are the flags with which a shell takes its script from an argument or its input.
	InlineShell words.List = "-c -s"
	// InterpreterValues are flags that take a value, besides those of an [Interpreter]'s row.
	InterpreterValues words.List = "--env-file --env-file-if-exists --watch-path --tsconfig"
	// JavaValues are the flags of java that take the next word as their value.
	JavaValues words.List = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules " +
		"--add-opens --add-exports --add-reads --patch-module --limit-modules --enable-native-access --source"
	// GeneralTools do whatever their arguments say, as each [FileUser] does.
	// So a Yes for one call says nothing of the next.
	GeneralTools words.List = "printenv xargs parallel eval trap tr nc ncat netcat socat openssl"
	// InertCommands open no file and pass no setting on.
	InertCommands words.List = "cd pushd popd pwd echo printf set unset export true false : exit sleep wait kill " +
		"test [ [[ ls stat du mkdir touch chmod date which"
	// PipeFilters only cut down or rearrange what a pipe gives them.
	PipeFilters words.List = "head tail grep egrep sed cut sort uniq wc tr jq tee cat column"
	// GitReadVerbs are the usual subcommands of git that change no file in the work tree.
	GitReadVerbs words.List = "status log diff show branch ls-files check-ignore rev-parse"
	// GitHookVerbs are the subcommands of git that run hooks.
	GitHookVerbs words.List = "commit push merge pull rebase checkout switch am cherry-pick revert worktree"

	// RunnerValues are the flags that take a value, of the programs in this table and of the package managers.
	RunnerValues words.List = "-m -C --prefix --dir --cwd -w --workspace -F --filter -f --file -p --project-name " +
		"--profile --env-file -A --app --loglevel --registry --cache"
)

const deployers words.List = "wrangler vercel netlify serverless sls sst firebase kamal"

// The first row that matches decides.
var envUsers = [...]envUser{
	// Test runners and linters.
	{Role: Checks, Names: "pytest py.test unittest nose2 tox nox behave rspec phpunit pest bats"},
	{Role: Checks, Names: "jest vitest mocha ava tap jasmine karma playwright cypress"},
	{Role: Checks, Names: "eslint biome oxlint stylelint prettier svelte-check knip"},
	{Role: Checks, Names: "ruff flake8 pylint mypy pyright rubocop phpstan psalm golangci-lint"},
	{Role: Checks, Names: "node tsx", Flags: "--test"},
	{Role: Checks, Names: "tsc vue-tsc", Flags: "--noEmit"},
	{
		Role: Checks,
		Names: "go cargo dotnet mix swift dart flutter deno bun mvn mvnw gradle gradlew rake rails artisan " +
			"manage.py django django-admin next nuxt nuxi astro ng react-scripts composer just task poe invoke",
		Verbs: CheckVerbs + " nextest clippy spec",
	},

	// Calls that load .env only because their program always does.
	{Role: Checks, Names: "just task poe invoke", Verbs: "fmt format"},
	{Role: Checks, Names: "rails artisan", Flags: "-v -V -h", Bare: true},
	{Role: Checks, Names: "rake rails", Flags: "-T --tasks -D --describe"},

	// Frameworks, servers and deployment.
	{Role: Checks, Names: "docker-compose", Verbs: "ps ls logs top port images config events stats volumes"},
	{
		Role:  Acts,
		Names: "docker-compose",
		Verbs: "up run build create watch down stop kill rm exec pause unpause restart start cp pull push scale",
	},
	{Role: Consumes, Names: "vite", Bare: true},
	{
		Role:  Consumes,
		Names: "vite next nuxt nuxi astro remix react-router react-scripts vue-cli-service gatsby parcel expo",
		Verbs: "dev start serve build preview generate develop export",
	},
	{Role: Consumes, Names: deployers, Verbs: "dev build offline"},
	{Role: Acts, Names: deployers, Verbs: "deploy publish"},
	{Role: Consumes, Names: "prisma drizzle-kit", Verbs: "migrate db studio push pull"},
	{Role: Checks, Names: "prisma drizzle-kit", Verbs: "generate validate format check export"},
	{
		Role:  Checks,
		Names: "flask rails artisan manage.py",
		Verbs: "help list routes route:list generate g make startapp makemigrations makemessages compilemessages",
	},
	{Role: Consumes, Names: "fastapi rails", Verbs: "run dev server s console c runner db:migrate db:seed"},
	{Role: Consumes, Names: "flask artisan manage.py"},

	// Programs whose job is to load .env for another.
	{Role: Consumes, Names: "foreman honcho overmind", Verbs: "start run"},
	{Role: Consumes, Names: "direnv", Verbs: "exec"},
	{Role: Consumes, Names: "dotenv dotenvx env-cmd"},
}

// KnownRole returns the role that the table gives a call. verb is the first operand among args, or "".
func KnownRole(name, verb string, args []string) Role {
	if GoalRunners.Has(name) {
		verb = goalName(verb)
	}
	for i := range envUsers {
		if row := &envUsers[i]; row.Names.Has(name) && row.holdsFor(verb, args) {
			return row.Role
		}
	}
	return NoRole
}

func (u *envUser) holdsFor(verb string, args []string) bool {
	switch {
	case u.Bare && verb != "":
		return false
	case u.Flags != "":
		return slices.ContainsFunc(u.Flags.Slice(), func(flag string) bool { return HasFlag(args, flag) })
	case u.Verbs == "", u.Verbs.Has(verb):
		return true
	}
	return u.Role == Checks && u.Verbs.Has(Family(verb))
}

// Family returns the first part of a verb, a script or a target: "test" for test:unit or test-api.
func Family(name string) string {
	if i := strings.IndexAny(name, ":-_"); i > 0 {
		return name[:i]
	}
	return name
}

// HasFlag reports whether args has the long flag, alone or as flag=value.
func HasFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == flag
	})
}

// TakesNoSettings reports whether a call only compiles or handles files, whatever a project's variables are.
func TakesNoSettings(name string, operands []string) bool {
	const (
		fileTools words.List = "rm rmdir cp mv ln install find awk diff xargs"
		compilers words.List = "cc gcc c++ g++ clang clang++ ar ld strip javac jar tsc protoc " +
			"gofmt goimports gofumpt black isort rustfmt clang-format"
		goVerbs words.List = "build install fmt mod clean version"
	)
	if name == "go" {
		return len(operands) > 0 && goVerbs.Has(operands[0])
	}
	return InertCommands.Has(name) || PipeFilters.Has(name) || fileTools.Has(name) || compilers.Has(name)
}
