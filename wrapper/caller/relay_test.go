package caller

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// relayed runs a relay against a supervisor that gives these answers to the request, and then ends.
func relayed(t *testing.T, answers ...protocol.Message) (int, error) {
	t.Helper()
	ours, supervisor, err := protocol.Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	go func() {
		defer supervisor.Close()
		_, _ = supervisor.Receive()
		for _, answer := range answers {
			supervisor.Tell(answer)
		}
	}()
	return (&relay{conn: ours}).run(&protocol.Request{Argv: []string{"true"}})
}

func TestARelayEndsAsItIsTold(t *testing.T) {
	if status, err := relayed(t, &protocol.Exited{Status: 3}); status != 3 || err != nil {
		t.Errorf("after an exit: %d, %v", status, err)
	}
	if _, err := relayed(t, &protocol.InPlace{}); !errors.Is(err, ErrInPlace) {
		t.Errorf("for a command that runs in place: %v", err)
	}
	if _, err := relayed(t, &protocol.Refused{Cause: "why"}); !errors.As(err, new(refusal)) {
		t.Errorf("after a refusal: %v", err)
	}
}

func TestANoticeIsPrintedBeforeTheCommandStarts(t *testing.T) {
	ours, supervisor, err := protocol.Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = output

	const rounds = 100
	go func() {
		defer supervisor.Close()
		_, _ = supervisor.Receive()
		for range rounds {
			supervisor.NotifyBeforeStart("notice")
			_, _ = output.WriteString("output\n")
		}
		supervisor.Tell(new(protocol.Exited))
	}()
	_, err = (&relay{conn: ours}).run(&protocol.Request{Argv: []string{"true"}})
	got, _ := os.ReadFile(output.Name())
	if err != nil || string(got) != strings.Repeat("guard: notice\noutput\n", rounds) {
		t.Errorf("the relay returns %v, and the output is:\n%s", err, got)
	}
}

func TestACommandDoesNotOutliveItsSupervisor(t *testing.T) {
	command := exec.Command("sleep", "30")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_, err := relayed(t, &protocol.Started{Target: command.Process.Pid})
	_ = command.Wait()
	if ended := command.ProcessState.String(); err == nil || ended != "signal: killed" {
		t.Errorf("the relay returns %v, and the command ends with %s", err, ended)
	}
}

func TestASignalArrivesOnce(t *testing.T) {
	ownGroup := &forwarder{}
	sameTerminal, sameGroup := &forwarder{sharesKeyboard: true}, &forwarder{sharesSignals: true}
	if ownGroup.reachesCommand(syscall.SIGINT) || sameTerminal.reachesCommand(syscall.SIGTERM) {
		t.Error("a signal that only the caller gets is not passed on")
	}
	if !sameTerminal.reachesCommand(syscall.SIGINT) || !sameGroup.reachesCommand(syscall.SIGTERM) {
		t.Error("a signal that both get is passed on")
	}
}

// Any other error may come after the command has run, and trying the next mode would run it twice.
func TestOnlyARefusalLeadsToTheNextLaunchMode(t *testing.T) {
	tries := 0
	failWith := func(err error) error {
		tries = 0
		_, err = tryLaunchModes(func(platform.LaunchMode) error { tries++; return err })
		return err
	}
	if err := failWith(syscall.EIO); !errors.Is(err, syscall.EIO) || tries != 1 {
		t.Errorf("after %d tries: %v", tries, err)
	}
	err := failWith(refusal{cause: "the cause"})
	if tries != len(platform.LaunchModes()) || !strings.Contains(err.Error(), "the cause\n"+platform.NoBackendHint) {
		t.Errorf("after %d tries: %v", tries, err)
	}
}
