//go:build !linux

package wrapper

import (
	"errors"
	"os"
	"runtime"

	"guard/internal/link"
	"guard/internal/sandbox"
)

// No back end exists for this system, so guard exec refuses before it would use any of these.
type (
	backend  struct{}
	cell     struct{}
	notifier struct{ fd int }
)

const noBackendHint = "to only check commands: guard install --static-only"

var errNoBackend = errors.New("guard has no sandbox for " + runtime.GOOS)

func ways() []way                        { return []way{{}} }
func openBackend(bool) (*backend, error) { return nil, errNoBackend }
func pipe() (from, to int, err error)    { return 0, 0, errNoBackend }

func selfProgram() string {
	path, _ := os.Executable()
	return path
}

func (*backend) Name() string                                     { return "" }
func (*backend) Detail() string                                   { return "" }
func (*backend) Exact() bool                                      { return false }
func (*backend) Enter(*sandbox.Plan, func() error) (*cell, error) { return nil, errNoBackend }
func (*cell) Restrict(files, readOnly []string) error             { return errNoBackend }
func (*cell) Close()                                              {}

func newNotifier([]string) (*notifier, error) { return nil, errNoBackend }
func (*notifier) saved() ([]string, bool)     { return nil, false }

func withUmask(_ int, f func() error) error    { return f() }
func listen(*backend, func(*link.Conn)) string { return "" }
func connect(string) (*link.Conn, error)       { return nil, errNoBackend }
func hasServer() bool                          { return false }
