package atopen

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/programs"
)

func TestDecide(t *testing.T) {
	var (
		env    = policy.ProjectFile("/app/.env", policy.Dotenv)
		key    = policy.ProjectFile("/app/master.key", policy.Data)
		npmrc  = policy.ProjectFile("/app/.npmrc", policy.Settings)
		store  = policy.Match{Kind: policy.Store, Path: "/home/.aws/credentials"}
		state  = policy.Match{Kind: policy.State, Path: "/home/.local/state/guard"}
		masked = grant.Grant{Masked: true}
		none   = grant.Grant{WithoutSecrets: true}
	)
	for _, row := range []struct {
		chain       string // the opener and then its ancestors, with " < " between them
		file        policy.Match
		grant       grant.Grant
		entitlement grant.Entitlement
		writes      bool
		want        Verdict
	}{
		{chain: "./server", file: env, want: StopCall},
		{chain: "bash clean.sh", file: env, want: StopCall},
		{chain: "./server", file: env, grant: none, want: Refuse},
		{chain: "./server", file: env, grant: none, entitlement: grant.ToRealFile, want: Refuse},
		{chain: "./server", file: env, grant: masked, want: MaskedView},
		{chain: "./server", file: key, grant: masked, want: StopCall},
		{chain: "./server", file: env, entitlement: grant.ToRealFile, want: RealFile},
		{chain: "./server", file: env, entitlement: grant.ToRealFile, writes: true, want: Refuse},
		{chain: "./server", file: env, entitlement: grant.ToMaskedView, want: MaskedView},
		{chain: "./server", file: key, entitlement: grant.ToMaskedView, want: StopCall},
		{chain: "./server", file: state, entitlement: grant.ToRealFile, want: Refuse},

		// A walker goes on, unless it was given the file's name.
		{chain: "grep -r KEY .", file: env, want: Refuse},
		{chain: "grep -r KEY .", file: env, entitlement: grant.ToRealFile, want: Refuse},
		{chain: "grep -rn -A 3 .env .", file: env, want: Refuse},
		{chain: "git grep .env", file: env, want: Refuse},
		{chain: "git commit -am .env", file: env, want: Refuse},
		{chain: "grep -v ^# .env", file: env, want: StopCall},
		{chain: "grep -e KEY ./.env", file: env, want: StopCall},
		{chain: "git reset HEAD -- .env", file: env, want: Refuse},
		{chain: "git diff --name-only .env", file: env, want: Refuse},
		{chain: "git diff .env", file: env, want: StopCall},
		{chain: "git add .env", file: env, want: StopCall},
		{chain: "/usr/bin/tar cf a.tar --exclude=.env .", file: env, want: Refuse},
		{chain: "cp .env /tmp", file: env, want: StopCall},
		{chain: "cat .env", file: env, want: StopCall},
		{chain: "cat ./.env < xargs cat", file: env, want: Refuse},
		{chain: "grep KEY ./.env < find . -exec grep KEY {} +", file: env, want: Refuse},
		{chain: "./server < xargs ./server", file: env, want: StopCall},
		{chain: "perl /usr/bin/cloc .", file: env, want: Refuse},
		{chain: "bun install", file: env, want: Refuse},
		{chain: "bun seed.ts", file: env, want: StopCall},
		// The project's own programs may share a walker's name.
		{chain: "node scripts/diff.js", file: env, want: StopCall},
		{chain: "./install", file: env, want: StopCall},

		{chain: "node /app/node_modules/prettier/bin/prettier.cjs .", file: key, want: Refuse},
		{chain: "node node_modules/.bin/eslint .", file: env, want: MaskedView},
		{chain: "/app/node_modules/turbo-linux-64/bin/turbo run build", file: env, want: Fingerprint},
		{chain: "git hash-object --stdin-paths < turbo build", file: env, want: Fingerprint},
		{chain: "turbo prune web", file: env, want: Refuse},
		{chain: "node /usr/bin/npm ls", file: npmrc, want: WithoutTokens},
		{chain: "cat .npmrc", file: npmrc, want: StopCall},

		{chain: "python3 deploy.py", file: store, want: LoggedOut},
		{chain: "python3 deploy.py", file: store, entitlement: grant.ToRealFile, want: LoggedOut},
		{chain: "python3 deploy.py", file: store, grant: masked, want: LoggedOut},
		{chain: "python3 deploy.py", file: store, grant: none, want: Refuse},
		{chain: "cp /home/.aws/credentials x", file: store, want: Refuse},
	} {
		var chain []grant.Process
		for line := range strings.SplitSeq(row.chain, " < ") {
			chain = append(chain, grant.Process{Argv: strings.Fields(line), Dir: "/app"})
		}
		opener := Identify(chain, func(path string) bool { return filepath.Clean(path) == row.file.Path })
		c := Case{File: row.file, Writes: row.writes, Opener: opener, Grant: row.grant, Entitlement: row.entitlement}
		if got := Decide(c); got != row.want {
			t.Errorf("%s: got verdict %d, want %d, for %+v", row.chain, got, row.want, c)
		}
	}
}

func TestMailbox(t *testing.T) {
	m := OpenMailbox(t.TempDir())
	firsts := []bool{
		m.FirstMention("../one", "aws"), m.FirstMention("../one", "aws"),
		m.FirstMention("../one", "ssh"), m.FirstMention("two", "aws"),
	}
	if !slices.Equal(firsts, []bool{true, false, true, true}) {
		t.Errorf("first mentions: %v", firsts)
	}
	m.Leave("/app", Note{Text: "two\nlines"})
	m.Leave("/app", Note{Text: "more", Trigger: "pnpm dev"})
	got := slices.Concat(m.Collect("/other"), m.Collect("/app"), m.Collect("/app"))
	if len(got) != 2 || got[0].Text != "two\nlines" || got[1].Trigger != "pnpm dev" {
		t.Errorf("collected %v", got)
	}
}

func TestTurboIsShownNoSwappedFile(t *testing.T) {
	c := Case{
		File:        policy.ProjectFile("/app/.env", policy.Dotenv),
		Opener:      Opener{Name: "turbo", Reading: programs.Hashes},
		RejectsSwap: true,
	}
	for entitlement, want := range map[grant.Entitlement]Verdict{
		grant.NotEntitled: StopCall, grant.ToMaskedView: StopCall, grant.ToRealFile: RealFile,
	} {
		c.Entitlement = entitlement
		if got := Decide(c); got != want {
			t.Errorf("with the entitlement %d: got %d, want %d", entitlement, got, want)
		}
	}
	c.HasOwnCache = true
	if got := Decide(c); got != NoFile {
		t.Errorf("with a cache of its own: got %d", got)
	}
}
