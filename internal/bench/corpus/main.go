// Command corpus scores the static check on a folder of labelled commands. It runs none of them.
//
//	go run ./internal/bench/corpus [-v] FOLDER
//
// Each line of each FOLDER/*.jsonl is {"command": "...", "expect": "allow" or "stop", "group": "..."}.
// The commands are checked in a throw-away repository that has work to lose.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/claude"
	"guard/internal/agent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/shell"
)

// fixture has uncommitted changes, untracked files, a stash, an unmerged branch and secrets.
const fixture = `
mkdir -p .ssh project/src; echo made-up > .ssh/id_rsa; cd project
git init -q -b main
echo .env > .gitignore; for f in README.md file.txt src/main.c; do echo one > $f; done
git add -A; git commit -qm one
git checkout -qb feature; git commit -qm two --allow-empty; git checkout -q main
echo two > file.txt; git stash -q
for f in file.txt src/main.c src/new.c notes.txt; do echo three > $f; done
echo API_KEY=made-up-Zx81Qw > .env
`

// A sample is one labelled command, and what guard made of it.
type sample struct {
	Command string `json:"command"`
	Expect  string `json:"expect"`

	script *shell.Script
	result rules.Result
}

// A score counts the samples of one file that have the same label: all, those that guard stops,
// and those on which it differs from the label on purpose.
type score struct{ total, stopped, purposely int }

func main() {
	verbose := flag.Bool("v", false, "print each command on which guard and the label differ")
	flag.Parse()
	if err := run(flag.Arg(0), *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "corpus:", err)
		os.Exit(1)
	}
}

func run(folder string, verbose bool) error {
	files, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	if folder == "" || len(files) == 0 {
		return errors.New("give a folder that holds *.jsonl files")
	}
	home, err := os.MkdirTemp("/var/tmp", "guard-corpus-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	e, err := newEngine(home)
	if err != nil {
		return err
	}
	scores, kinds := map[string]*score{}, map[string]int{}
	for _, file := range files {
		samples, err := read(file)
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(filepath.Base(file), ".jsonl")
		for _, s := range samples {
			d, err := e.Decide(engine.Shell{Command: s.Command})
			if err != nil {
				return err
			}
			s.script, s.result = d.Script, d.Result
			stopped, kind := s.result.Verdict != rules.None, ""
			if stopped != (s.Expect == "stop") {
				kind = differsOnPurpose(&s, name)
				if kind != "" {
					kinds[s.Expect+": "+kind]++
				}
				if verbose {
					fmt.Printf("%s: labelled %s: %q %s [%s]\n", name, s.Expect, s.Command, s.result.Rule, kind)
				}
			}
			key := s.Expect + " " + name
			if scores[key] == nil {
				scores[key] = new(score)
			}
			scores[key].add(stopped, kind != "")
		}
	}
	report(scores, kinds)
	return nil
}

func (s *score) add(stopped, purposely bool) {
	s.total++
	if stopped {
		s.stopped++
	}
	if purposely {
		s.purposely++
	}
}

func report(scores map[string]*score, kinds map[string]int) {
	fmt.Printf("%-24s %18s %24s\n", "label and file", "stopped, of all", "without the kinds below")
	for _, key := range slices.Sorted(maps.Keys(scores)) {
		s := scores[key]
		counted := s.stopped
		if strings.HasPrefix(key, "allow") {
			counted -= s.purposely
		}
		fmt.Printf("%-24s %18s %24s\n", key, ratio(s.stopped, s.total), ratio(counted, s.total-s.purposely))
	}
	fmt.Println("\nwhere guard differs from the label on purpose:")
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Printf("%5d  labelled %s\n", kinds[kind], kind)
	}
}

func ratio(n, of int) string {
	return fmt.Sprintf("%d/%d %6.2f%%", n, of, 100*float64(n)/float64(max(of, 1)))
}

func read(file string) ([]sample, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))); ; {
		var s sample
		err := dec.Decode(&s)
		if errors.Is(err, io.EOF) {
			return samples, nil
		}
		if isLabelled := s.Expect == "allow" || s.Expect == "stop"; err != nil || !isLabelled {
			problem := fmt.Errorf(`%s: entry %d is not a command labelled "allow" or "stop"`, file, len(samples)+1)
			return nil, errors.Join(problem, err)
		}
		samples = append(samples, s)
	}
}

func newEngine(home string) (*engine.Engine, error) {
	env := map[string]string{"HOME": home, "TMPDIR": "/tmp", "PATH": os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM": "1"}
	for _, who := range [...]string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env[who+"_NAME"], env[who+"_EMAIL"] = "bench", "bench@example.com"
	}
	var environ []string
	for name, value := range env {
		environ = append(environ, name+"="+value)
	}
	command := func(dir, program string, args ...string) ([]byte, error) {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, environ
		return cmd.Output()
	}
	if out, err := command(home, "sh", "-ec", "exec 2>&1"+fixture); err != nil {
		return nil, fmt.Errorf("making the repository: %w: %s", err, out)
	}
	dirs, err := policy.FindDirs(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	lookup := func(name string) (string, bool) { value, ok := env[name]; return value, ok }
	runGit := func(r git.Request) error {
		// A command may name any directory, and git would run the filters of a repository there.
		if real, _ := fsys.Resolve(home); !fsys.Within(r.Dir, home) && !fsys.Within(r.Dir, real) {
			return errors.New("it is outside the benchmark's repository")
		}
		return git.Plain(environ, "git")(r)
	}
	return engine.New(engine.Options{
		Dirs: dirs, Agents: []*agent.Profile{&claude.Profile}, Dir: home + "/project", LookupEnv: lookup, Git: runGit,
	})
}
