package wrapper

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/ipc"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/internal/term"
	"guard/internal/words"
)

// git stays confined. Its shim sends git's https transport to the supervisor, and deals with the secret
// files in the work tree: git would otherwise fail on them, at worst half way through.

// A gitCall is one run of git in a sandbox.
type gitCall struct {
	program string
	argv    []string
	global  []string // git's own options
	verb    string
	flags   shell.Flags // of the verb
	dir     string
	top     string
	secrets []string // from top
}

func parseGit(argv []string) *gitCall {
	list := shell.Literals(argv[1:])
	own := shell.Syntax{Values: "-C -c --git-dir --work-tree --namespace --config-env", Stop: true}.Parse(list)
	g := &gitCall{argv: argv, global: argv[1 : len(argv)-len(own.Operands)], verb: own.Operand(0)}
	g.dir, _ = os.Getwd()
	for _, dir := range shell.Texts(own.Values("-C")) {
		if filepath.IsAbs(dir) {
			g.dir = ""
		}
		g.dir = filepath.Join(g.dir, dir)
	}
	if g.verb != "" {
		g.flags = shell.Syntax{Values: "-m --message -F --file -e --exclude -b -B -c -C -s --source"}.Parse(own.Operands[1:])
	}
	return g
}

func removesWorktree(argv []string) bool {
	g := parseGit(argv)
	return g.verb == "worktree" && g.flags.Operand(0) == "remove"
}

// steerGit returns the arguments to run git with, or why it must not start.
func steerGit(program string, argv []string) ([]string, error) {
	useShimmedTransport(program)
	g := parseGit(argv)
	if g.announce(); g.verb == "push" || g.verb == "send-pack" {
		return argv, catchPack(program)
	}
	if !words.List("add stage diff commit stash clean reset checkout switch restore").Has(g.verb) || g.flags.Has("-h --help --no-index") {
		return argv, nil
	}
	g.program = program
	g.dir, _ = fsys.Resolve(g.dir)
	g.top = git.WorkTree(g.dir)
	for _, path := range hiddenFiles() {
		if g.top != "" && git.WorkTree(filepath.Dir(path)) == g.top {
			g.secrets = append(g.secrets, strings.TrimPrefix(path, g.top+"/"))
		}
	}
	if len(g.secrets) == 0 {
		return argv, nil
	}
	return g.steer()
}

// useShimmedTransport points git at the stand-in for its own programs, if that was made for this git, and away from it if not.
func useShimmedTransport(program string) {
	for link := range onPath("git", os.Environ()) {
		standIn, set := filepath.Join(filepath.Dir(link), shim.GitPrograms), os.Getenv("GIT_EXEC_PATH")
		if madeFor, err := os.Readlink(standIn + "/" + shim.GitLink); err == nil && madeFor == program && set == "" {
			os.Setenv("GIT_EXEC_PATH", standIn)
		} else if madeFor != program && set == standIn {
			os.Unsetenv("GIT_EXEC_PATH")
		}
	}
}

func hiddenFiles() []string {
	conn, addr := dial()
	if conn == nil {
		return nil
	}
	defer conn.Close()
	tell(conn, listHidden, addr.token)
	var m ipc.Message
	if m, _ = conn.Receive(); m.Kind != hidden {
		return nil
	}
	return m.List(0)
}

const (
	tracked   = "--cached"
	untracked = "--others"
	unignored = "--exclude-standard"
)

func (g *gitCall) steer() ([]string, error) {
	f := g.flags
	paths := shell.Texts(f.Operands)
	switch g.verb {
	case "add", "stage":
		which := []string{tracked, untracked, unignored}
		if f.Has("-u --update") {
			which = which[:1]
		} else if f.Has("-f --force") {
			which = which[:2]
		}
		if len(paths) > 0 || f.Has("-A --all -u --update") {
			return g.leaveOut(g.touched(paths, which...), "if it should never be committed, put it in .gitignore")
		}
	case "diff":
		comparesCommits := len(paths) > 1 && f.Dash != 0 && f.Dash != 1 || len(paths) > 0 && strings.Contains(paths[0], "..")
		if !f.Has("--cached --staged --name-only --name-status --quiet") && !comparesCommits {
			return g.leaveOut(g.touched(nil, tracked), "guard env shows a .env masked")
		}
	case "commit":
		if f.Has("-a --all") {
			return g.stop(g.touched(nil, tracked), "to commit the rest: git add -u && git commit")
		}
	case "stash":
		verb := f.Operand(0)
		if verb != "" && verb != "push" && verb != "save" && f.Dash != 0 || f.Has("--staged -S") {
			break
		}
		which := []string{tracked}
		if f.Has("-a --all") {
			which = append(which, untracked)
		} else if f.Has("-u --include-untracked") {
			which = append(which, untracked, unignored)
		}
		if verb == "save" || verb == "push" && f.Dash != 0 {
			paths = paths[1:]
		}
		if verb == "save" {
			paths = nil
		}
		hit := g.touched(paths, which...)
		flag := map[int]string{2: " -a", 3: " -u"}[len(which)]
		return g.stop(hit, "to stash the rest: git stash push"+flag+" --"+quoteEach(":(top,exclude)", hit, " "))
	case "clean":
		hit := g.cleaned()
		if f.Has("-X") {
			return g.stop(hit, "to keep it, add"+quoteEach("!/", hit, " -e "))
		}
		return g.stop(hit, "to keep it, add"+quoteEach("/", hit, " -e "))
	case "reset", "switch", "checkout", "restore":
		if f.Has("--hard -f --force --discard-changes") && (len(paths) <= 1 && f.Dash < 0 || g.verb == "reset") {
			paths = nil
		} else if len(paths) == 0 || g.verb == "reset" || g.verb == "switch" || f.Has("-S --staged") && !f.Has("-W --worktree") {
			break
		}
		hit := g.touched(paths, tracked)
		return g.stop(hit, "to restore the rest: git restore --staged --worktree -- ."+quoteEach(":(top,exclude)", hit, " "))
	}
	return g.argv, nil
}

// touched returns the secret files that git ls-files lists with these options and that pathspecs cover.
func (g *gitCall) touched(pathspecs []string, options ...string) []string {
	list := func(pathspecs []string) []string {
		out := g.output(slices.Concat([]string{"ls-files", "-z", "--full-name"}, options, []string{"--"}, pathspecs))
		return slices.DeleteFunc(strings.Split(out, "\x00"), func(path string) bool { return !slices.Contains(g.secrets, path) })
	}
	// Asking about the secret files alone is quick, and nearly always the end of it.
	hit := list(prefixEach(":(top,literal)", g.secrets))
	if len(hit) == 0 || len(pathspecs) == 0 {
		return hit
	}
	return list(pathspecs)
}

// cleaned returns the secret files that this git clean would remove.
func (g *gitCall) cleaned() (hit []string) {
	if g.flags.Has("-n --dry-run -i --interactive") {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(g.argv[len(g.global)+2:]), func(arg string) bool { return arg == "--quiet" || arg == "-q" })
	for i, arg := range rest {
		if len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "dfqxX") == "" {
			rest[i] = strings.ReplaceAll(arg, "q", "")
		}
	}
	for line := range strings.Lines(g.output(append([]string{"-c", "core.quotePath=false", "clean", "-n"}, rest...))) {
		path, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		for _, file := range g.secrets {
			if ok && fsys.Within(filepath.Join(g.top, file), filepath.Join(g.dir, path)) {
				hit = append(hit, file)
			}
		}
	}
	return hit
}

// output runs the real git. If that fails, so will the call itself, with a better message.
func (g *gitCall) output(args []string) string {
	cmd := exec.Command(g.program, slices.Concat(g.global, args)...)
	cmd.Env = with(os.Environ(), "LC_ALL=C")
	out, _ := cmd.Output()
	return string(out)
}

func (g *gitCall) leaveOut(files []string, advice string) ([]string, error) {
	named := func(file string) bool {
		return slices.ContainsFunc(g.flags.Operands, func(w shell.Word) bool { return filepath.Join(g.dir, w.Text) == filepath.Join(g.top, file) })
	}
	if len(files) == 0 || slices.ContainsFunc(files, named) {
		return g.argv, nil // What was asked for by name fails, with a hint.
	}
	fmt.Fprint(os.Stderr, term.Message(fmt.Sprintf("git %s leaves out %s, which holds secrets\n%s", g.verb, strings.Join(files, ", "), advice)))
	argv := g.argv
	if len(g.flags.Operands) == 0 {
		argv = append(argv, ":/") // An exclusion alone would mean the working directory.
	}
	return append(argv, prefixEach(":(top,literal,exclude)", files)...), nil
}

func (g *gitCall) stop(files []string, otherwise string) ([]string, error) {
	if len(files) == 0 {
		return g.argv, nil
	}
	message := fmt.Sprintf("git %s was not started: it would fail on %s, which holds secrets\n%s", g.verb, strings.Join(files, ", "), otherwise)
	if g.verb == "commit" || g.verb == "stash" { // With the file, these would record its secrets.
		return nil, &Failure{1, message}
	}
	var retry strings.Builder
	for _, file := range files {
		rel, _ := filepath.Rel(g.dir, filepath.Join(g.top, file))
		retry.WriteString(" --with " + shell.Quote(rel))
	}
	return nil, &Failure{1, fmt.Sprintf("%s\nor, to ask the user: guard exec%s --%s", message, &retry, quoteEach("", g.argv, " "))}
}

func prefixEach(prefix string, list []string) (prefixed []string) {
	for _, s := range list {
		prefixed = append(prefixed, prefix+s)
	}
	return prefixed
}

// quoteEach writes each item, with a prefix, as a shell word after sep.
func quoteEach(prefix string, list []string, sep string) (text string) {
	for _, s := range prefixEach(prefix, list) {
		text += sep + shell.Quote(s)
	}
	return text
}
