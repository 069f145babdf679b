BINDIR ?= $(HOME)/.local/bin
# The client that the end-to-end tests drive, and where their own copy of it is kept.
CLIENT_VERSION := 2.1.328
CACHE ?= $(CURDIR)/.cache

export CGO_ENABLED := 0

.PHONY: build install uninstall test e2e e2e-tools bench lint cross

build:
	go build -trimpath -ldflags='-s -w' -o bin/guard ./cmd/guard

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
test:
	go test -count=1 ./...

e2e-tools: $(CACHE)/e2e-$(CLIENT_VERSION)

e2e: $(CACHE)/e2e-$(CLIENT_VERSION)
	GUARD_E2E_MODULES="$</node_modules" go test -count=1 -tags e2e ./e2e

$(CACHE)/e2e-$(CLIENT_VERSION):
	mkdir -p "$@.new"
	npm install --prefix "$@.new" --ignore-scripts --no-audit --no-fund --loglevel=error \
		@anthropic-ai/claude-code@$(CLIENT_VERSION) vite@7 vitest@3
	mv "$@.new" "$@"

bench:
	go test -tags bench -run '^$$' -bench . -benchtime 2s ./bench/speed
	go test -run '^$$' -bench . ./internal/redact

lint:
	test -z "$$(gofmt -l cmd hook wrapper landlock seatbelt internal e2e bench)"
	go build ./...
	go vet -tags e2e,bench ./...
	golangci-lint run

cross:
	for os in darwin linux; do for arch in amd64 arm64; do \
		GOOS=$$os GOARCH=$$arch go build -o /dev/null ./cmd/guard && GOOS=$$os GOARCH=$$arch go vet ./... || exit; \
	done; done
