//go:build linux

package plantest

import (
	"os/exec"
	"strings"
	"testing"

	"guard/internal/sandbox"
	"guard/internal/testenv"
)

// CheckGate checks that a back end asks a plan's gate, and does what that answers.
// enter calls start on a thread that the plan confines.
func CheckGate(t *testing.T, enter func(plan *sandbox.Plan, start func() error) error) {
	t.Helper()
	const longerContent = "longer than the real file"
	missing, real := sandbox.Answer{Outcome: sandbox.Missing}, sandbox.Answer{Outcome: sandbox.RealContent}
	for _, row := range []struct {
		script string
		answer sandbox.Answer
		asked  string // the path that the gate is asked about
		want   string // a part of the output
	}{
		{script: "cat secret", asked: "/secret", want: "Permission denied"},
		{script: "cat work/link", answer: missing, asked: "/secret", want: "No such file"},
		{script: "cat secret", answer: real, asked: "/secret", want: RealContent},
		{script: "echo x >secret", answer: real, asked: "/secret", want: "denied"},
		{
			script: `perl -e 'open F, "home/store/key"; sysread F, $all, -s F; print $all'`,
			answer: sandbox.Answer{Outcome: sandbox.OtherContent, Content: longerContent},
			asked:  "/home/store/key", want: longerContent,
		},
		{script: "stat -c '%a %s' secret; ls home/store; cat work/file", want: "600 4\nkey\n" + RealContent},
	} {
		dir, plan := NewTree(t)
		opens := make(chan string, 10)
		plan.Gate = func(open sandbox.Open) sandbox.Answer {
			opens <- strings.TrimPrefix(open.Path, dir)
			return row.answer
		}
		var out strings.Builder
		cmd := exec.Command("/bin/sh", "-c", row.script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + testenv.Path}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(""), &out, &out
		if err := enter(plan, cmd.Start); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait()
		close(opens)
		if asked := <-opens; asked != row.asked || !strings.Contains(out.String(), row.want) {
			t.Errorf("%s: the gate was asked about %q, and the output is %q", row.script, asked, &out)
		}
		CheckContent(t, dir+"/secret", RealContent)
	}
}
