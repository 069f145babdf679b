package seatbelt

import (
	"flag"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/internal/agent"
	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
)

var update = flag.Bool("update", false, "rewrite the golden profile")

// An expression is an atom, a string or a list.
type expression struct {
	text string
	list []expression
}

func read(t *testing.T, s string) (list []expression, rest string) {
	for {
		switch s = strings.TrimLeft(s, " \n"); {
		case s == "" || s[0] == ')':
			return list, s
		case s[0] == '(':
			var inner []expression
			if inner, s = read(t, s[1:]); s == "" {
				t.Fatal("a list is not closed")
			}
			list, s = append(list, expression{list: inner}), s[1:]
		case strings.HasPrefix(s, `#"`):
			var raw string
			raw, s, _ = strings.Cut(s[2:], `"`)
			list = append(list, expression{text: raw})
		case s[0] == '"':
			var text []byte
			for s = s[1:]; s[0] != '"'; s = s[1:] {
				if s[0] == '\\' {
					s = s[1:]
				}
				text = append(text, s[0])
			}
			list, s = append(list, expression{text: string(text)}), s[1:]
		default:
			end := strings.IndexAny(s, " \n()")
			list, s = append(list, expression{text: s[:end]}), s[end:]
		}
	}
}

// An evaluator follows the precedence that others have observed: a rule that names an operation
// beats a wildcard, and of rules alike the last that matches counts.
type evaluator []expression

func evaluate(t *testing.T, plan *sandbox.Plan) evaluator {
	t.Helper()
	text, err := Profile(plan)
	if err != nil {
		t.Fatal(err)
	}
	rules, rest := read(t, text)
	if rest != "" {
		t.Fatalf("left over: %s", rest)
	}
	for _, rule := range rules[strings.Count(preamble, "\n"):] {
		if rule.list[len(rule.list)-1].list == nil {
			t.Fatalf("a rule without a filter holds everywhere: %v", rule)
		}
	}
	return rules
}

func (rules evaluator) allows(operation, path string) bool {
	family := operation[:strings.LastIndexByte(operation, '-')] + "*"
	for _, name := range []string{operation, family} {
		for _, rule := range slices.Backward(rules) {
			if slices.ContainsFunc(rule.list, func(e expression) bool { return e.text == name }) &&
				slices.ContainsFunc(rule.list, func(e expression) bool { return len(e.list) == 2 && e.matches(path) }) {
				return rule.list[0].text == "allow"
			}
		}
	}
	return true
}

func (filter expression) matches(path string) bool {
	switch kind, argument := filter.list[0].text, filter.list[1].text; kind {
	case "literal":
		return path == argument
	case "subpath":
		return fsys.Within(path, argument)
	case "regex":
		return regexp.MustCompile(argument).MatchString(path)
	}
	return false
}

func TestGolden(t *testing.T) {
	got, err := Profile(&sandbox.Plan{
		Files:    []string{"/Users/dev/.ssh/id_ed25519", "/Users/dev/app/api/.env"},
		Dirs:     []sandbox.Dir{{Path: "/Users/dev/.aws", Entries: []sandbox.Entry{{Name: ".", Type: sandbox.Listed}}}},
		ReadOnly: []string{"/Users/dev/.ssh"},
		Writable: []string{"/Users/dev/.ssh/known_hosts"},
	})
	const golden = "../testdata/profile.sb"
	if *update {
		_ = os.WriteFile(golden, []byte(got), 0o644)
	}
	if want, _ := os.ReadFile(golden); got != string(want) || err != nil {
		t.Errorf("got %v and\n%s", err, got)
	}
	evaluate(t, new(sandbox.Plan))
}

// The profile gives the same answers as the policy, for every file of a home directory.
func TestSameAsPolicy(t *testing.T) {
	home, _ := fsys.Resolve(t.TempDir())
	for _, name := range []string{
		".ssh/id_ed25519", ".ssh/id_ed25519.pub", ".ssh/config", ".aws/credentials",
		".aws/sso/cache/a.json", ".awsome/x", ".config/gh/hosts.yml",
		".config/gh/config.yml", ".config/guard/config.toml", ".claude/settings.json",
		".local/state/guard/trust.json", "app/.env", "app/.env.example",
		"app/main.go", "app/node_modules/x/.env", `app/a "b") (allow default) \/.env`, "app/é ;#|*/Prod.ENV",
	} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700)
		_ = os.WriteFile(filepath.Join(home, name), []byte("TOKEN=abc\n"), 0o600)
	}
	dirs, _ := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	p := policy.New(dirs, policy.Extra{})
	secrets, _ := discover.Secrets(p, discover.Scope{Projects: []string{home + "/app"}}, nil)
	var plan sandbox.Plan
	for _, m := range append(p.Existing(), secrets...) {
		plan.Protect(m)
	}
	rules := evaluate(t, &plan)
	protected := 0
	_ = filepath.WalkDir(home, func(path string, d fs.DirEntry, _ error) error {
		kind := p.Judge(path).Kind
		if d.IsDir() {
			return nil
		}
		for _, spelling := range []string{path, dataVolume + path} {
			for operation, want := range map[string]bool{
				"file-read-data": !kind.Unreadable(), "file-clone": !kind.Unreadable(), "file-read-metadata": true,
				"file-write-data":   kind == policy.None,
				"file-write-unlink": kind == policy.None,
				"file-link":         kind == policy.None,
			} {
				if rules.allows(operation, spelling) != want {
					t.Errorf("%s of %s: allowed is %t", operation, spelling, !want)
				}
			}
		}
		for dir := filepath.Dir(path); kind != policy.None && dir != "/"; dir = filepath.Dir(dir) {
			protected++
			if rules.allows("file-write-unlink", dir) || kind.Unreadable() && rules.allows("file-clone", dir) {
				t.Errorf("%s can be moved or cloned, with %s in it", dir, path)
			}
		}
		return nil
	})
	allowsWork := rules.allows("file-read-data", home+"/.aws") && rules.allows("file-write-create", home+"/app/new")
	if protected == 0 || !allowsWork {
		t.Error("nothing is protected, a store cannot be listed, or a file cannot be made")
	}
}

func TestFilesThatDoNotExistYet(t *testing.T) {
	rules := evaluate(t, &sandbox.Plan{Files: []string{"/Users/dev/app/new/.env.local"}})
	for path, want := range map[string]bool{
		"/Users/dev/app/new/.env.local": false,
		"/anywhere/.env.guard-12-345":   false,
		"/anywhere/.env.guard-notes":    true,
	} {
		for _, operation := range []string{"file-read-data", "file-link", "file-write-unlink"} {
			if got := rules.allows(operation, path); got != want {
				t.Errorf("%s of %s: allowed is %t", operation, path, got)
			}
		}
	}
}

func TestManyFiles(t *testing.T) {
	var plan sandbox.Plan
	for i := range 5000 {
		plan.Files = append(plan.Files, fmt.Sprintf("/Users/dev/app/worktrees/%d/.env", i))
	}
	rules := evaluate(t, &plan)
	reads := func(path string) bool { return rules.allows("file-read-data", path) }
	if reads("/anywhere/.ENV") || !reads("/anywhere/.env.example") || !reads("/a/xenv") {
		t.Error("the name is not matched exactly")
	}
	// Go's own regexp would accept much that Seatbelt gets wrong without a word.
	text, _ := Profile(&plan)
	for _, pattern := range regexp.MustCompile(`#"([^"]*)"`).FindAllStringSubmatch(text, -1) {
		if strings.ContainsAny(pattern[1], `\{(?`) {
			t.Errorf("%s is outside the dialect", pattern[1])
		}
	}

	for i := range plan.Files {
		plan.Files[i] += fmt.Sprint(".", i)
	}
	for _, files := range [][]string{
		plan.Files, {"/a\nb/.env"}, {"/a\xff/.env"}, {"/" + strings.Repeat("a/", 600) + ".env"},
	} {
		if _, err := Profile(&sandbox.Plan{Files: files}); err == nil || !strings.Contains(err.Error(), "exempt") {
			t.Errorf("%.40q: %v", files[0], err)
		}
	}
}

var outer = &agent.Profile{Title: "An agent", Sandbox: &agent.Sandbox{ExposedAdvice: "retry outside"}}

func TestNestedNeverRunsExposed(t *testing.T) {
	secret := filepath.Join(t.TempDir(), ".env")
	_ = os.WriteFile(secret, nil, 0o600)
	nested := &Backend{Outer: outer}
	_, err := nested.Prefix(&sandbox.Plan{Files: []string{secret}})
	if err == nil || !strings.Contains(err.Error(), outer.Sandbox.ExposedAdvice) {
		t.Errorf("with a readable secret: %v", err)
	}
	// Not even root can open this one.
	unreadable := &sandbox.Plan{Files: []string{"/proc/sys/vm/compact_memory"}}
	if prefix, err := nested.Prefix(unreadable); prefix != nil || err != nil {
		t.Errorf("with none: %v, %v", prefix, err)
	}
}

func TestNestedPassesOverASocket(t *testing.T) {
	t.Chdir(t.TempDir()) // The whole path could be too long for a socket.
	listener, err := net.Listen("unix", "S.gpg-agent")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	store := sandbox.Dir{Path: ".", Entries: []sandbox.Entry{{Name: "S.gpg-agent", Type: sandbox.File}}}
	if _, err := (&Backend{Outer: outer}).Prefix(&sandbox.Plan{Dirs: []sandbox.Dir{store}}); err != nil {
		t.Error(err)
	}
}

// A file's name stays a name, whatever is in it.
func FuzzProfile(f *testing.F) {
	for _, name := range []string{`a") (allow default) ("`, `a\`, "a\nb;c", "(.*", "é"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		path := "/Users/dev/" + strings.ReplaceAll(name, "/", "") + "x"
		plan := &sandbox.Plan{Files: []string{path}}
		if _, err := Profile(plan); err != nil {
			return // It fails closed.
		}
		rules := evaluate(t, plan)
		if rules.allows("file-read-data", path) || !rules.allows("file-read-data", "/Users/dev/other") {
			t.Errorf("wrong rules for %q", path)
		}
	})
}
