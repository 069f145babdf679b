package envuse

import (
	"os"
	"path/filepath"
	"testing"

	"guard/internal/programs"
	"guard/internal/shell"
)

// writeProject makes a directory with a small Node, Python and Go program each, and scripts that run them.
func writeProject(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"server.js":        "import { db } from './lib/db.js'\n",
		"lib/db.ts":        "const c = require(\"../config\")\n",
		"config/index.js":  "import 'dotenv/config'\n",
		"plain.js":         "// require('dotenv')\nimport './plain.js'\nconsole.log('dotenv')\n",
		"api.test.js":      "require('dotenv').config()\n",
		"generate-spec.js": "require('dotenv')\n",

		"app.py":            "import os, shop.db\n",
		"shop/db.py":        "from . import conf\n",
		"shop/conf.py":      "from dotenv import load_dotenv\n",
		"tool.py":           "from os import environ\ndef f(env_file=None): pass\n",
		"api.py":            "class Config:\n    env_file = '.env'\n",
		"tests/test_app.py": "import app\n",

		"go.mod":             "module example.com/app\n",
		"cmd/server/main.go": "import (\n\t\"example.com/app/conf\"\n)\n",
		"cmd/gen/main.go":    "import \"fmt\"\n",
		"conf/conf.go":       "import _ \"github.com/joho/godotenv/autoload\"\n",

		"package.json": `{"scripts": {
			"server": "nodemon server.js", "gen": "node plain.js", "test": "node server.js && jest",
			"ci": "npx eslint . && npm test", "build": "node server.js --out dist",
			"pack": "node plain.js dist && jest", "loop": "npm run loop"}}`,
		"web/package.json": "\ufeff" + `{"scripts": {"dev": "webpack"}, "dependencies": {"dotenv": "1"}}`,
		"Makefile": "include .env.example\nunit:\n\t@python -m pytest\nrun:\n\tgo run ./cmd/server\n" +
			"all: bin\n\tpytest\ntest: build\nloop:\n\tmake loop\n",
		"svc/Makefile": "GO ?= go\nifneq (,$(wildcard ../.env))\n\tinclude ../.env\nendif\nexport\n" +
			"build: dirs ## compile\n\t$(GO) build \\\n\t\t-o $(OUT)/svc\ndirs: ; @mkdir -p $(OUT)\n" +
			"test: build\n\t$(GO) test\nrun: build\n\t$(OUT)/svc\nall:\n\t$(MAKE) test\n" +
			"FLAGS = -X main.key=$(STRIPE)\nrelease:\n\tgo build -ldflags '$(FLAGS)'\nclean:\n\t$(RM) -r $(OUT)\n" +
			"pack: build\n\tcp ../.env $(OUT)\n",
		".env": "OUT=bin\nSTRIPE=made-up-Zx81QwKq7Lm2Vb49\n",

		"scripts/test.sh":      ". ./.env\npytest \"$@\"\n",
		"scripts/test_live.sh": ". ./.env\ncurl $API_URL\n",
		"ci/test.sh":           "docker compose up -d\npytest\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRoles(t *testing.T) {
	dir := writeProject(t)
	for want, commands := range map[programs.Role][]string{
		programs.NoRole: {
			"node plain.js", "node --check server.js", "node missing.js", "node plain.js server.js",
			"python3 tool.py app.py", "python3 -m py_compile app.py", "go run ./cmd/gen", "go build ./cmd/server",
			"npm run gen", "npm run pack", "npm run loop", "make all", "make test", "make loop",
			"flask --help", "tsc", "vite optimize", "npm run dev", "just migrate",
			"sh scripts/test_live.sh", "ci/test.sh", "ruby seed.rb a_test.rb", "make unit all",
			"gradle test publish", "gradle -x test build", "mvn clean install", "rails db:reset -v", "rake -v",
		},
		programs.Checks: {
			"node api.test.js", "node --no-warnings node_modules/jest/bin/jest.js", "python3 tests/test_app.py",
			"npm --loglevel error test", "npm test", "npm run ci", "make unit", "make -C svc test",
			"make -C svc clean", "python3 manage.py makemigrations", "flask --app app routes",
			"php artisan make:model A", "tsc --noEmit", "node --test", "yarn vitest", "just test", "task lint",
			"make", "make -C svc", "make -C svc clean build", "make -C svc all", "make -C svc -n run", "bash scripts/test.sh -x",
			"bundle exec ruby -Itest test/order_test.rb", "ruby spec/a_spec.rb", "python3 -m django test", "tsx --test",
			"python3 -m coverage run manage.py test", "coverage run --source=app -m pytest",
			"gradle :test", "./gradlew app:core:check", "gradle clean test --tests a.B", "mvn -pl api clean test",
			"just fmt", "bin/rails -v", "bundle exec rake -T db:",
		},
		programs.Loads: {
			"node server.js", "node generate-spec.js", "tsx watch server", "node -r dotenv/config plain.js",
			"python3 -u app.py", "./app.py", "python3 -m shop.db", "uvicorn --port 80 api:app",
			"python3 -m gunicorn app:app", "go run ./cmd/server", "go run -tags x cmd/server/main.go",
			"npm run server", "npm run build", "make run", "make -C svc run", "make -C svc release",
			"make -C svc clean run", "make -C svc pack",
		},
		programs.Consumes: {
			"flask --app app run", "python3 manage.py shell", "node --env-file=.env ./node_modules/.bin/knex",
			"vite", "npm --prefix web run dev",
		},
		programs.Acts: {
			"docker compose up", "docker compose down", "docker-compose exec db psql", "wrangler deploy",
		},
	} {
		for _, command := range commands {
			if got, _ := scriptRole(command, dir, 0); got != want {
				t.Errorf("%s has role %d, want %d", command, got, want)
			}
		}
	}
}

func TestEachJavaProgramHasItsOwnName(t *testing.T) {
	for command, want := range map[string]string{
		"java -cp build/classes App pay": "java App",
		"java -Xmx1g -jar svc.jar -p 80": "java svc.jar",
		"java App":                       "java App",
		"java -version":                  "",
	} {
		c := shell.Analyze(command, shell.Options{Dir: t.TempDir()}).Commands[0]
		if got := Identify(c).Name; got != want {
			t.Errorf("%s is %q, want %q", command, got, want)
		}
	}
}
