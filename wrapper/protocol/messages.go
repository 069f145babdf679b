package protocol

import (
	"strings"

	"guard/internal/sandbox"
)

// A Message is a pointer to one of this package's message structs.
type Message interface {
	kind() kind
	code(*codec)
}

// A kind is the first byte of a message.
type kind byte

const (
	kindRequest kind = iota
	kindNotice
	kindInPlace
	kindFailure
	kindStarted
	kindStopped
	kindExited
	kindRefused
	kindDescribe
	kindDescription
	kindStartOutside
	kindListHidden
	kindHidden
	kindScanPush
	kindGoingRaw
	kindRestored
	kindLeftOut
	kindPrinted
)

// newMessage makes an empty message of each kind.
var newMessage = [...]func() Message{
	kindRequest:      func() Message { return new(Request) },
	kindNotice:       func() Message { return new(Notice) },
	kindInPlace:      func() Message { return new(InPlace) },
	kindFailure:      func() Message { return new(Failure) },
	kindStarted:      func() Message { return new(Started) },
	kindStopped:      func() Message { return new(Stopped) },
	kindExited:       func() Message { return new(Exited) },
	kindRefused:      func() Message { return new(Refused) },
	kindDescribe:     func() Message { return new(Describe) },
	kindDescription:  func() Message { return new(Description) },
	kindStartOutside: func() Message { return new(StartOutside) },
	kindListHidden:   func() Message { return new(ListHidden) },
	kindHidden:       func() Message { return new(Hidden) },
	kindScanPush:     func() Message { return new(ScanPush) },
	kindGoingRaw:     func() Message { return new(GoingRaw) },
	kindRestored:     func() Message { return new(Restored) },
	kindLeftOut:      func() Message { return new(LeftOut) },
	kindPrinted:      func() Message { return new(Printed) },
}

// A Notice is a message of guard's for the caller to print.
type Notice struct {
	Text    string
	Awaited bool // the supervisor waits for [Printed]
}

func (*Notice) kind() kind { return kindNotice }
func (m *Notice) code(c *codec) {
	c.string(&m.Text)
	c.bool(&m.Awaited)
}

// Printed is the caller's answer to an awaited [Notice].
type Printed struct{}

func (*Printed) kind() kind  { return kindPrinted }
func (*Printed) code(*codec) {}

// InPlace tells the caller to run the command itself, because its own sandbox is the right one.
type InPlace struct {
	Env []string // variables to add
}

func (*InPlace) kind() kind      { return kindInPlace }
func (m *InPlace) code(c *codec) { c.strings(&m.Env) }

// The exit statuses of guard's own, which are those of env(1).
const (
	StatusFailed    = 125
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// A Failure is an error with an exit status. As a message, it says why a request was not carried out.
type Failure struct {
	Status int
	Reason string
}

func (m *Failure) Error() string { return m.Reason }

func (*Failure) kind() kind { return kindFailure }
func (m *Failure) code(c *codec) {
	c.int(&m.Status)
	c.string(&m.Reason)
}

// Started says that the command runs.
type Started struct {
	Target int // where to send its signals: a process, or a process group if negative
}

func (*Started) kind() kind      { return kindStarted }
func (m *Started) code(c *codec) { c.int(&m.Target) }

// Stopped says that the command was suspended.
type Stopped struct{}

func (*Stopped) kind() kind  { return kindStopped }
func (*Stopped) code(*codec) {}

// Exited says that the command has ended.
type Exited struct {
	Status int
	Stdout string // for the caller to print, if the supervisor did the work itself
}

func (*Exited) kind() kind { return kindExited }
func (m *Exited) code(c *codec) {
	c.int(&m.Status)
	c.string(&m.Stdout)
}

// Refused says why the supervisor cannot work in the launch mode in which it was started.
type Refused struct{ Cause string }

func (*Refused) kind() kind      { return kindRefused }
func (m *Refused) code(c *codec) { c.string(&m.Cause) }

// Describe asks a new supervisor for a [Description], after which it ends.
type Describe struct{}

func (*Describe) kind() kind  { return kindDescribe }
func (*Describe) code(*codec) {}

// A Description says which back end a supervisor has.
type Description struct {
	Name, Detail string // for showing to the user
	Capabilities sandbox.Capabilities
}

func (*Description) kind() kind { return kindDescription }
func (m *Description) code(c *codec) {
	c.string(&m.Name)
	c.string(&m.Detail)
	c.bool(&m.Capabilities.Views)
	c.bool(&m.Capabilities.SeesOpens)
	c.bool(&m.Capabilities.SwapsFiles)
	c.bool(&m.Capabilities.KillsOpeners)
	c.bool(&m.Capabilities.DeniesNewSiblings)
	c.bool(&m.Capabilities.ReadsProcessMemory)
	c.bool(&m.Capabilities.UnmapsRoot)
	c.bool(&m.Capabilities.ConnectsByOpen)
	c.bool(&m.Capabilities.Fallback)
}

// StartOutside asks the first caller to run one command unconfined.
type StartOutside struct {
	Socket int // a new connection, on which the supervisor sends the [Request]
}

func (*StartOutside) kind() kind      { return kindStartOutside }
func (m *StartOutside) code(c *codec) { c.file(&m.Socket) }

// ListHidden asks which of the project's files are hidden from the asker's sandbox. The answer is [Hidden].
type ListHidden struct{ Token string }

func (*ListHidden) kind() kind      { return kindListHidden }
func (m *ListHidden) code(c *codec) { c.string(&m.Token) }

// Hidden is the answer to [ListHidden].
type Hidden struct{ Paths []string }

func (*Hidden) kind() kind      { return kindHidden }
func (m *Hidden) code(c *codec) { c.strings(&m.Paths) }

// LeftOut reports what git has not done because of hidden files, so that the call's notes say it however git's output
// was piped. It has no free text, since notes do not pass the output filter. The answer is [Exited].
type LeftOut struct {
	Token string
	Sub   string   // git's subcommand
	Top   string   // the work tree
	Files []string // relative to Top
	// NotStarted says that git did nothing at all.
	NotStarted bool
}

func (*LeftOut) kind() kind { return kindLeftOut }
func (m *LeftOut) code(c *codec) {
	c.string(&m.Token)
	c.string(&m.Sub)
	c.string(&m.Top)
	c.strings(&m.Files)
	c.bool(&m.NotStarted)
}

// Text returns the report as one line for the agent.
func (m *LeftOut) Text() string {
	what := "leaves out"
	if m.NotStarted {
		what = "was not started: it would fail on"
	}
	return "git " + m.Sub + " " + what + " " + strings.Join(m.Files, ", ") + ", which holds secrets"
}

// ScanPush asks whether git may send some commits. The answer is [Exited] if it may, and otherwise a [Failure].
type ScanPush struct {
	Token  string
	Dir    string
	Env    []string
	Sends  []string // the tips that git is about to send
	Has    []string // the tips that the remote has
	Verb   string   // the subcommand of the git that sends
	Remote string
}

func (*ScanPush) kind() kind { return kindScanPush }
func (m *ScanPush) code(c *codec) {
	c.string(&m.Token)
	c.string(&m.Dir)
	c.strings(&m.Env)
	c.strings(&m.Sends)
	c.strings(&m.Has)
	c.string(&m.Verb)
	c.string(&m.Remote)
}

// GoingRaw says, on [Terminal.Keeper], that the first caller is about to make the real terminal raw.
type GoingRaw struct {
	Terminal int
	Settings string // the bytes of the struct termios to go back to
}

func (*GoingRaw) kind() kind { return kindGoingRaw }
func (m *GoingRaw) code(c *codec) {
	c.file(&m.Terminal)
	c.string(&m.Settings)
}

// Restored says, on [Terminal.Keeper], that the real terminal has its settings again.
type Restored struct{}

func (*Restored) kind() kind  { return kindRestored }
func (*Restored) code(*codec) {}
