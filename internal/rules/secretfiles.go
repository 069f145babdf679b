package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/words"
)

// nowhere stands for a directory that guard cannot see. In it only a name can be protected.
const nowhere = "/nonexistent"

// secretFiles checks what the command does to each file that it names.
func (x *check) secretFiles() {
	list := uses(x.cmd)
	sweep := "" // a glob that is known to match ordinary files too
	for i, u := range list {
		if pattern := u.path.Pattern; pattern != "" && (u.how == searches || u.how == mayLoad) {
			if pattern != sweep && (i == 0 || list[i-1].path.Pattern != pattern) && x.sweeps(list[i:]) {
				sweep = pattern
			}
			if pattern == sweep {
				continue
			}
		}
		if x.use(u); x.denied() {
			return
		}
	}
	x.foundFiles(list)
	x.inventory()
}

// inventory checks a search for every file in a credential store.
func (x *check) inventory() {
	var roots []shell.Word
	switch x.cmd.Name {
	case "find":
		if find := shell.ParseFind(x.cmd); !find.Filtered {
			roots = find.Roots
		}
	case "rg":
		if f := (shell.Syntax{Values: rgText}).Parse(x.cmd.Own()); f.Has("--files") {
			roots = f.Operands
		}
	}
	for _, w := range roots {
		if m := x.judge(x.locate(w)); m.Kind == policy.Store {
			x.report(SecretList, x.it()+" would search all of "+x.describe(m))
		}
	}
}

// sweeps reports whether the glob at the start of list takes in protected files only by the way.
// Like grep -r, such a command runs, and the sandbox refuses those files.
func (x *check) sweeps(list []use) bool {
	pattern := list[0].path.Pattern
	if base := strings.TrimPrefix(filepath.Base(pattern), "."); base != "" && !strings.ContainsAny(base[:1], "*?[") {
		return false
	}
	return slices.ContainsFunc(list, func(u use) bool {
		return u.path.Pattern == pattern && x.judge(x.locate(u.path)).Kind == policy.None
	})
}

// foundFiles checks the files that find selects by name and hands to this command.
func (x *check) foundFiles(list []use) {
	for _, u := range list {
		find, from := findSource(u.path)
		if from == nil || u.how == mayLoad {
			continue
		}
		for _, name := range find.Names {
			x.use(use{shell.Literal(filepath.Join(nowhere, strings.TrimSuffix(name, "*"))), u.how})
		}
		for _, root := range find.Roots {
			if path, ok := from.Path(root); ok && len(find.Names) == 0 && x.judge(path).Kind != policy.None {
				x.use(use{shell.Literal(path), u.how})
			}
		}
	}
}

// locate returns the path that w names. If that is not known, it returns a stand-in with the same ending.
func (x *check) locate(w shell.Word) string {
	if path, ok := x.cmd.Path(w); ok {
		if strings.Contains(w.Text, "..") && !filepath.IsAbs(w.Text) {
			return x.cmd.Dir + "/" + w.Text // The kernel applies .. after a symlink.
		}
		return path
	}
	first, rest, _ := strings.Cut(w.Text, "/")
	switch {
	case first == "~" || w.Prefix() == "" && strings.HasPrefix(rest, "."):
		return filepath.Join(x.Policy.Home, rest)
	case x.cmd.Remote || w.Prefix() == "":
		return filepath.Join(nowhere, w.Text)
	case filepath.IsAbs(w.Text):
		return w.Text
	case x.cmd.Dir == "":
		return filepath.Join(nowhere, w.Text)
	}
	return filepath.Join(x.cmd.Dir, w.Text)
}

func (x *check) judge(path string) policy.Match {
	m, ok := x.judged[path]
	if !ok {
		if m = x.Policy.Judge(path); x.judged == nil {
			x.judged = map[string]policy.Match{}
		}
		x.judged[path] = m
	}
	return m
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || os.IsPermission(err)
}

func (x *check) use(u use) {
	text := u.path.Text
	if text == "" || text == "-" || text == "/dev/null" || len(text) > syscall.NAME_MAX*4 || strings.Contains(text, "\n") {
		return
	}
	path := x.locate(u.path)
	if u.how == mayLoad && (x.cmd.Remote || !exists(path)) {
		return
	}
	m := x.judge(path)
	if m.Kind == policy.Project && u.path.Pattern == text && x.cmd.Dir != "" {
		return // a glob that matches nothing
	}
	switch u.how {
	case reads, searches:
		x.read(m, path, u.path)
	case sources, mayLoad:
		x.load(m, u)
	case mounts:
		if stores := x.Policy.StoresUnder(path); m.Kind == policy.None && len(stores) > 0 {
			m = stores[0]
		}
		if m.Kind.Unreadable() && !x.granted() {
			x.deny(SecretRead, "hand to a container", m)
		}
	case chmods:
		if m.Kind == policy.ReadOnly || m.Kind == policy.State {
			x.change(m, path, "change")
		}
	case seeds:
		if m.Kind != policy.Project || exists(path) && !x.tested(u.path) {
			x.change(m, path, "overwrite")
		}
	case writes:
		x.change(m, path, "write to")
	case removes:
		switch {
		case m.Kind != policy.Project:
			x.change(m, path, "remove")
		case !x.duplicate(path) && !x.granted():
			x.advise(SecretWrite, x.it()+" would remove "+x.describe(m),
				"If it has to go, `guard exec --with "+shell.QuotePath(x.short(m.Path))+" -- rm "+shell.QuotePath(x.short(m.Path))+"` asks the user.")
		}
	case ignores:
	}
}

// tested reports that the line looks for the file first, as in [ -f .env ] || cp .env.example .env.
func (x *check) tested(path shell.Word) bool {
	return x.earlier(func(c *shell.Command) bool {
		return words.List("test [ [[ ls").Has(c.Name) && slices.Contains(shell.Texts(c.Args), path.Text)
	})
}

func (x *check) read(m policy.Match, path string, w shell.Word) {
	if m.Kind == policy.None && x.unseenKey(path) {
		m = policy.ProjectFile(path, policy.PEM)
	}
	if !m.Kind.Unreadable() {
		return
	}
	if !w.Known || x.cmd.Remote {
		m.Path = w.Text
	}
	if consumers := x.consumers(x.cmd); len(consumers) == 1 && words.List("export env eval source").Has(consumers[0].Name) {
		x.load(m, use{w, sources}) // export $(cat .env | xargs)
		return
	}
	x.deny(SecretRead, "read", m)
}

// unseenKey reports a file that is named like a private key, and whose content guard cannot judge.
func (x *check) unseenKey(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	class := x.Policy.Classify(name)
	named := class == policy.PEM && words.List("priv key").Any(name, strings.Contains) || class == policy.Data && filepath.Ext(name) == ".key"
	return named && !strings.Contains(name, "pub") && !strings.Contains(name, "*") && !exists(path) && !x.Policy.Exempt(path) && !x.mentioned(path)
}

// mentioned reports that an earlier command of the line names path, and so may create it.
func (x *check) mentioned(path string) bool {
	base := filepath.Base(path)
	return x.earlier(func(c *shell.Command) bool {
		return c.Inner == 0 && (strings.Contains(c.Source, base) || strings.Contains(c.Output().Text, base))
	})
}

func (x *check) load(m policy.Match, u use) {
	if !m.Kind.Unreadable() || x.granted() {
		return
	}
	if u.how == mayLoad {
		owner := m.Tool != "" && (m.Tool == x.cmd.Name || m.Tool == "kubectl" && words.List("helm k9s oc kustomize flux").Has(x.cmd.Name))
		if owner || m.Kind == policy.Project && !x.withheld(m) {
			return
		}
		if x.cmd.Name == "git" {
			x.deny(SecretRead, "read", m)
			return
		}
	}
	next := "Run it as `guard exec --with " + shell.QuotePath(x.short(m.Path)) + " -- COMMAND`, which asks the user, or with `--masked` if placeholders will do."
	x.advise(SecretLoad, x.it()+" would load "+x.describe(m), next)
}

// withheld reports whether the sandbox will really keep a project's file from a program.
func (x *check) withheld(m policy.Match) bool {
	content, err := fsys.Read(m.Path)
	return (err != nil || m.Class.HoldsSecret(content)) && (x.Policy.Committed == nil || !x.Policy.Committed(m.Path))
}

// granted reports whether the command runs under a grant, for which the hook asks separately.
func (x *check) granted() bool {
	for l := range x.cmd.Launchers() {
		if l.Name == "guard" && (shell.Syntax{}).Parse(l.Own()).Has("--with --masked --unconfined") {
			return true
		}
	}
	return x.Granted != nil && x.Granted(x.cmd)
}

func (x *check) describe(m policy.Match) string {
	return strings.TrimPrefix(x.short(m.Path), nowhere+"/") + " (" + m.What + ")"
}

// actor names what is being checked, for the start of a sentence.
func (x *check) actor() string {
	if x.cmd == nil {
		return "this call"
	}
	return x.it()
}

// deny reports an access to a protected file, with the next step that suits the file.
func (x *check) deny(id ID, verb string, m policy.Match) {
	next, file := "", shell.QuotePath(strings.TrimPrefix(x.short(m.Path), nowhere+"/"))
	if c := x.cmd; id == SecretWrite && c != nil && verb != "remove" && c.Name != "" {
		// What goes into a secret file is a secret, whatever it looks like.
		brief := *c
		brief.Source, x.cmd = c.Name+" …", &brief
		defer func() { x.cmd = c }()
	}
	switch {
	case m.Kind == policy.State:
		next = "`guard log` shows the log, and `guard trust --list` what is trusted."
	case !m.Class.IsDotenv() || x.cmd != nil && x.cmd.Remote:
	case id == SecretRead:
		next = "Run `guard env " + file + "` to see it with its secret values masked, or `guard env copy FROM TO` to copy it."
	case file != ".env":
		next = "Use `guard env set --file " + file + " KEY=VALUE` or `guard env unset`. A missing file may be copied from its template."
	default:
		next = "Use `guard env set KEY=VALUE` or `guard env unset KEY`. A missing file may be copied from its template."
	}
	x.advise(id, x.actor()+" would "+verb+" "+x.describe(m), next)
}

// change checks a write to path, which the policy judged as m.
func (x *check) change(m policy.Match, path, verb string) {
	switch {
	case m.Kind == policy.ReadOnly || m.Kind == policy.State:
		x.report(GuardOff, x.actor()+" would "+verb+" "+x.describe(m))
	case m.Kind != policy.None:
		x.deny(SecretWrite, verb, m)
	case x.cmd == nil || !x.cmd.Remote:
		x.startupFile(path, verb)
	}
}

// filters pass on their input, or part of it.
const filters words.List = "cat tee head tail grep egrep rg sed awk cut tr sort uniq jq yq base64 xargs rev tac xxd od fold column less more strings"

// consumers returns the commands that end up with the output of c, looking through filters.
// A filter that prints its own output is among them.
func (x *check) consumers(c *shell.Command) []*shell.Command {
	if !c.Piped {
		return nil
	}
	if x.readers == nil {
		x.readers = map[*shell.Command][]*shell.Command{}
		for _, reader := range x.script {
			for _, w := range slices.Concat(reader.Own(), reader.Env, []shell.Word{reader.Stdin}) {
				for _, from := range w.From {
					x.readers[from] = append(x.readers[from], reader)
				}
			}
		}
	}
	var found []*shell.Command
	seen := map[*shell.Command]bool{}
	for queue := slices.Clone(x.readers[c]); len(queue) > 0; queue = queue[1:] {
		switch reader := queue[0]; {
		case seen[reader]:
		case filters.Has(reader.Name) && reader.Piped && reader.Name != "tee":
			seen[reader] = true
			queue = append(queue, x.readers[reader]...)
		case reader.Inner == 0 || slices.ContainsFunc(reader.Own(), func(w shell.Word) bool { return len(w.From) > 0 }):
			seen[reader] = true
			found = append(found, reader)
		}
	}
	return found
}

// findSource returns the find command whose results w stands for, looking through filters that only select lines.
func findSource(w shell.Word) (shell.Find, *shell.Command) {
	for len(w.From) == 1 && w.Prefix() == "" && strings.Trim(w.Suffix(), "/") == "" {
		c := w.From[0]
		if c.Name == "find" {
			return shell.ParseFind(c), c
		}
		if !words.List("sort uniq head tail grep egrep tac").Has(c.Name) {
			break
		}
		w = c.Stdin
	}
	return shell.Find{}, nil
}
