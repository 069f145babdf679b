//go:build bench && linux

// Command listener runs a command under the broker's seccomp filter, and lets every call continue unread.
// It is the least that any listener can cost, and so is the broker's peer in the benchmarks.
package main

import (
	"log"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"guard/landlock/broker"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := <-thread.Go(func() error { return start(cmd) })
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// start puts the calling thread under the filter, and starts cmd from it.
func start(cmd *exec.Cmd) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	listener, err := broker.Listen(seccomp.AllFeatures)
	if err != nil {
		return err
	}
	letContinue := func(task *seccomp.Task) { _ = listener.Continue(task.ID) } // It fails if the caller has gone.
	server := seccomp.Server{
		Listener:     listener,
		NewHandler:   func() (seccomp.Handler, error) { return letContinue, nil },
		ReserveProcs: func(n int) { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), n)) },
	}
	go server.Serve()
	return cmd.Start()
}
