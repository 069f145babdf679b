package main

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"guard/internal/testenv"
)

// The help's options are those that are completed, and those that the command takes.
func TestHelpMatchesFlags(t *testing.T) {
	w := testenv.NewWorld(t, testenv.Ordinary)
	option := regexp.MustCompile(`[ [](--[a-z][a-z-]*|-[a-z]\b)`)
	defined := regexp.MustCompile(`flags\.[A-Z]\w+\("([a-z-]+)"`)
	for _, c := range commands {
		completed := strings.Fields(w.Sh(`eval "$(guard completion bash)"
			COMP_WORDS=(guard ` + c.name + ` -) COMP_CWORD=2; _guard; echo "${COMPREPLY[@]}"`))
		synopsis, _, _ := strings.Cut(c.usage, "\n\n")
		want := []string{"--help"}
		for _, m := range option.FindAllStringSubmatch(synopsis, -1) {
			want = append(want, m[1])
		}
		slices.Sort(want)
		if slices.Sort(completed); !slices.Equal(completed, slices.Compact(want)) {
			t.Errorf("%s completes %v, and its synopsis has %v", c.name, completed, want)
		}
		for _, flag := range completed {
			if out := w.Run("guard", c.name, flag, "1h", "--help").Out; strings.Contains(out, "unknown flag "+flag) {
				t.Errorf("%s does not take %s", c.name, flag)
			}
		}
		source, _ := os.ReadFile(c.name + ".go")
		for _, m := range defined.FindAllSubmatch(source, -1) {
			if !strings.Contains(c.usage, "-"+string(m[1])+" ") {
				t.Errorf("the help of %s lacks the flag %s", c.name, m[1])
			}
		}
		example := regexp.MustCompile(`\nExample.*\n.*guard ` + c.name)
		if out := w.Run("guard", "help", c.name); out.Status != 0 || !example.MatchString(out.Out) {
			t.Errorf("the help of %s has no example: %v", c.name, out)
		}
	}
}

func TestZshCompletes(t *testing.T) {
	testenv.NeedPrograms(t, "zsh")
	w := testenv.NewWorld(t, testenv.Ordinary)
	w.Write("~/.zshrc", `autoload -Uz compinit; compinit -u; eval "$(guard completion zsh)"`)
	w.Write("type.zsh", `zmodload zsh/zpty; zpty shell zsh -i
zpty -w shell $'guard ver\t--j\t > ~/version; guard env se\t--fi\t a.env A=1; exit'
while zpty -r shell; do :; done`)
	out := w.Run("zsh", "type.zsh")
	if !strings.HasPrefix(w.Read("~/version"), `{"version"`) || w.Read("a.env") != "A=1\n" {
		t.Errorf("the shell showed %q", out.Out)
	}
}

func TestColourOnlyOnATerminal(t *testing.T) {
	w := testenv.NewWorld(t, testenv.Ordinary)
	onTerminal := func(variable string, argv ...string) string {
		master, slave, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		defer master.Close()
		cmd := w.Command(argv...)
		cmd.Env, cmd.Stdout = append(slices.Clip(cmd.Env), variable), slave
		err = cmd.Start()
		if slave.Close(); err != nil {
			t.Fatal(err)
		}
		out, _ := io.ReadAll(master) // It ends in an error, once the program has gone.
		_ = cmd.Wait()
		return string(out)
	}
	check := []string{"guard", "check", "cat .env"}
	if out := onTerminal("NO_COLOR=", check...); !strings.Contains(out, "\x1b[31mdeny\x1b[0m") {
		t.Errorf("no colour on a terminal: %q", out)
	}
	for name, out := range map[string]string{
		"NO_COLOR": onTerminal("NO_COLOR=1", check...), "a dumb terminal": onTerminal("TERM=dumb", check...),
		"a pipe": w.Run(check...).Out, "JSON": onTerminal("TERM=xterm", append(check, "--json")...),
	} {
		if strings.Contains(out, "\x1b") || !strings.Contains(out, "deny") {
			t.Errorf("with %s: %q", name, out)
		}
	}
}
