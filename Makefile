BINDIR ?= $(HOME)/.local/bin
# The client that the end-to-end tests drive, and where their own copy of it is kept.
CLIENT_VERSION ?= 2.1.328
# A client that is too old for guard, which has to say so.
OLD_CLIENT_VERSION := 2.1.119
# The other agents that the end-to-end tests drive.
CODEX_VERSION := 0.177.4
GEMINI_VERSION := 0.72.0
OPENCODE_VERSION := 1.19.5
COPILOT_VERSION := 1.0.102
AGENTS = $(CACHE)/agents-$(CODEX_VERSION)-$(GEMINI_VERSION)-$(OPENCODE_VERSION)-$(COPILOT_VERSION)
NPM_PLATFORM = $(shell node -p 'process.platform + "-" + process.arch')
# The name of the npm launcher. Each platform's package has this name with -OS-CPU after it.
NPM_NAME ?= @guard-cli/guard
CACHE ?= $(CURDIR)/.cache

export CGO_ENABLED := 0
# With the same flags for guard, its tests and the linters, each package is compiled only once.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

BUILD := go build -ldflags='-s -w'
PLATFORMS := darwin-amd64 darwin-arm64 linux-amd64 linux-arm64

.PHONY: build dist install uninstall test test-full test-darwin e2e e2e-claude e2e-agents e2e-newest e2e-tools bench lint cross

build:
	$(BUILD) -o bin/guard ./cmd/guard

dist: $(PLATFORMS:%=dist-%)
	cd dist && shasum -a 256 guard-*.tar.gz > SHA256SUMS
	cmd/guard/npm/pack.sh $(NPM_NAME) $(PLATFORMS)

# An archive carries the licence of each module that is linked in.
dist-%: TARGET = GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*))
dist-%:
	rm -rf dist/guard-$* && mkdir -p dist/guard-$*/licenses
	$(TARGET) $(BUILD) -o dist/guard-$*/guard ./cmd/guard
	cp -R README.md CHANGELOG.md LICENSE docs dist/guard-$*
	$(TARGET) go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}' ./cmd/guard | sort -u | while read -r dir; do \
		cat "$$dir"/[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]* > "dist/guard-$*/licenses/$$(basename "$$(dirname "$$dir")")-$${dir##*/}" || exit; done
	tar -C dist -czf dist/guard-$*.tar.gz guard-$* && rm -r dist/guard-$*

# A rename, so that sessions that are open never meet half a program.
install: build
	mkdir -p "$(BINDIR)"
	cp bin/guard "$(BINDIR)/.guard.new"
	mv -f "$(BINDIR)/.guard.new" "$(BINDIR)/guard"
	"$(BINDIR)/guard" install
	"$(BINDIR)/guard" doctor

uninstall:
	"$(BINDIR)/guard" uninstall
	rm "$(BINDIR)/guard"

# The tests build guard themselves, which Go's cache of results cannot see.
# Those that compare with Node's dotenv find it among the end-to-end tools, if make e2e-tools has fetched them.
GO_TEST = NODE_PATH="$(CACHE)/e2e-$(CLIENT_VERSION)/node_modules" go test -count=1 -timeout 30m

# Every package, without the slow tests, and with most of the conformance suite under one back end.
test:
	$(GO_TEST) -short ./...

# Every test, with the conformance suite under every back end as both users, and a kill at every step.
test-full:
	GUARD_TEST_FULL=1 $(GO_TEST) ./...

# The conformance suite on Linux, against a guard that is built from the macOS code (docs/platforms.md).
# Left out: tests that take a Linux feature away, that need control characters in a protected path,
# which a profile cannot name, or that need a profile's regular expressions, which the stand-in lacks.
NOT_ON_DARWIN := TestRefusesWithoutBackend|TestPushOverSSH/(broker|landlock)|TestNamesWithNewlines|TestNoTerminalEscape|TestManySecretFiles
# Also left out: writes beside a running command. The stand-in masks files and not paths, so it can hide neither
# a file that does not exist yet nor one that has been replaced. Package seatbelt tests the profile's rules for those.
NOT_ON_DARWIN := $(NOT_ON_DARWIN)|TestWritesStayHiddenFromStartingCommands|TestKillOfAWriterBesideACommand|TestACopyIsHiddenFromItsOwnCall
test-darwin:
	go vet -tags simdarwin ./...
	go test -count=1 -timeout 20m -tags simdarwin -skip '$(NOT_ON_DARWIN)' ./wrapper
	go test -count=1 -tags simdarwin -run 'TestScripts/(doctor|install)' ./cmd/guard

e2e-tools: $(CACHE)/e2e-$(CLIENT_VERSION) $(AGENTS)

e2e: e2e-claude e2e-agents

e2e-agents: $(AGENTS)
	GUARD_E2E_AGENTS="$</node_modules" go test -count=1 -timeout 30m -tags e2e ./internal/e2e/agents

e2e-claude: $(CACHE)/e2e-$(CLIENT_VERSION)
	GUARD_E2E_MODULES="$</node_modules" go test -count=1 -timeout 30m -tags e2e ./internal/e2e

# The client changes every few days, and much that guard relies on is not a documented contract.
e2e-newest:
	$(MAKE) e2e-claude CLIENT_VERSION=$$(npm view @anthropic-ai/claude-code version)

$(CACHE)/e2e-$(CLIENT_VERSION):
	mkdir -p "$@.new"
	npm install --prefix "$@.new" --ignore-scripts --no-audit --no-fund --loglevel=error \
		@anthropic-ai/claude-code@$(CLIENT_VERSION) \
		old-client@npm:@anthropic-ai/claude-code-$(NPM_PLATFORM)@$(OLD_CLIENT_VERSION) \
		vite@7 vitest@3 dotenv@18 pnpm@9
	mv "$@.new" "$@"

$(AGENTS):
	mkdir -p "$@.new"
	npm install --prefix "$@.new" --ignore-scripts --no-audit --no-fund --loglevel=error \
		@openai/codex@$(CODEX_VERSION) @google/gemini-cli@$(GEMINI_VERSION) \
		opencode-ai@$(OPENCODE_VERSION) @github/copilot@$(COPILOT_VERSION)
	mv "$@.new" "$@"

bench:
	go test -tags bench -run '^$$' -bench . -benchtime 2s ./internal/bench/speed
	go test -run '^$$' -bench . ./internal/redact

lint:
	test -z "$$(gofmt -l cmd hook wrapper landlock seatbelt internal)"
	go build ./...
	go vet -tags e2e,bench ./...
	golangci-lint run

cross: dist
	for platform in $(PLATFORMS); do GOOS=$${platform%-*} GOARCH=$${platform#*-} go vet ./... || exit; done
