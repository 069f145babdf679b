package consent

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/fsys"
)

// Where an agent cannot ask, the Yes comes from another terminal:
//
//	hook, before the call     Wait          stores the request, and the call is denied with its ID
//	guard allow ID            Allow         marks that request as allowed
//	hook, for the same call   TakeAllowed   uses the mark up, and lets the call through
//
// The ID is no secret. What keeps the agent from allowing its own call is that it cannot write to guard's state.

// RequestLifetime is how long a request waits for its Yes, and how long a Yes waits for its call.
const RequestLifetime = time.Hour

// requestIDLength is the length of a request's ID, which a person types.
const requestIDLength = 8

// A Request is a call that needs the user's Yes. A Yes holds only for a call that is equal in all but the ID.
type Request struct {
	ID       string `json:"id"`
	Agent    string `json:"agent"`
	Dir      string `json:"dir"`
	Call     string `json:"-"`        // the command, or a tool's name and input; only its hash is stored
	Shown    string `json:"call"`     // Call, safe to print
	Question string `json:"question"` // what a prompt would have said
	// Approval names the approval that the agent is about to ask for, if any.
	Approval string `json:"approval,omitempty"`

	path string // of the file that holds it
}

// RequestID returns the ID of the request that goes with an approval's nonce.
func RequestID(nonce string) string {
	id := strings.TrimPrefix(nonce, NoncePrefix)
	return strings.ToLower(id[:min(len(id), requestIDLength)])
}

// AllowCommand, followed by a request's ID, is the command with which the user says Yes to it.
const AllowCommand = "guard allow "

// NotPrompted is [ErrNotAsked] for the nonce of [Approvals.Prompting], whose request is still waiting.
func NotPrompted(nonce string) error {
	problem, _, _ := strings.Cut(ErrNotAsked.Error(), "\n")
	const format = "%s\nthe user can run `%s` in another terminal; after that, make the same call again"
	return fmt.Errorf(format, problem, AllowCommand+RequestID(nonce))
}

func (a Approvals) requestPath(stage string, r Request) string {
	return a.path(stage, r.Agent, r.Dir, r.Call, r.Question)
}

// readRequest returns the request in a file, unless that is too old. An empty file, which Landlock alone cannot keep
// a command from making, holds none.
func readRequest(path string) (r Request, ok bool) {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > RequestLifetime {
		return r, false
	}
	text, _ := fsys.Read(path)
	r.path = path
	return r, json.Unmarshal([]byte(text), &r) == nil
}

// Waits reports whether an equal request is waiting already.
func (a Approvals) Waits(r Request) bool {
	_, ok := readRequest(a.requestPath("waiting", r))
	return ok
}

// Wait stores a request, and returns its ID: that of an equal one that is waiting, or else a new one.
func (a Approvals) Wait(r Request) (id string, err error) {
	path := a.requestPath("waiting", r)
	if earlier, ok := readRequest(path); ok {
		r.ID = earlier.ID
	} else {
		r.ID = RequestID(rand.Text())
	}
	return r.ID, a.writeRequest(path, r)
}

func (a Approvals) writeRequest(path string, r Request) error {
	data, err := json.Marshal(r)
	if err == nil {
		err = fsys.Prune(a.dir(), promptLifetime)
	}
	if err != nil {
		return err
	}
	return fsys.WriteCache(path, data)
}

// Waiting returns the requests that have no answer yet.
func (a Approvals) Waiting() (requests []Request, err error) {
	entries, err := os.ReadDir(a.dir())
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "waiting-") {
			continue
		}
		if r, ok := readRequest(filepath.Join(a.dir(), e.Name())); ok {
			requests = append(requests, r)
		}
	}
	return requests, err
}

// Find returns the waiting request that has an ID.
func (a Approvals) Find(id string) (Request, error) {
	requests, err := a.Waiting()
	if err != nil {
		return Request{}, err
	}
	if i := slices.IndexFunc(requests, func(r Request) bool { return strings.EqualFold(r.ID, id) }); i >= 0 {
		return requests[i], nil
	}
	return Request{}, fmt.Errorf("no call with the ID %q is waiting\nguard allow lists those of the last hour", id)
}

// Prompting is [Approvals.Wait] for a request that the agent is about to put to the user, with a nonce that was
// issued for command. Its ID is [RequestID] of the nonce.
func (a Approvals) Prompting(r Request, nonce, command string) error {
	r.ID, r.Approval = RequestID(nonce), strings.TrimPrefix(filepath.Base(a.path("issued", nonce, command)), "issued-")
	return a.writeRequest(a.requestPath("waiting", r), r)
}

// RequestShown is [Approvals.Shown] for the request of [Approvals.Prompting] that has an ID. It then waits no longer.
func (a Approvals) RequestShown(id string) error {
	r, err := a.Find(id)
	if err != nil {
		return err
	}
	issued, shown := filepath.Join(a.dir(), "issued-"+r.Approval), filepath.Join(a.dir(), "shown-"+r.Approval)
	if err := os.Rename(issued, shown); err != nil {
		return err
	}
	return os.Remove(r.path)
}

// Allow says Yes to a request that [Approvals.Find] returned.
func (a Approvals) Allow(r Request) error {
	hash := strings.TrimPrefix(filepath.Base(r.path), "waiting-")
	if err := a.writeRequest(filepath.Join(a.dir(), "allowed-"+hash), r); err != nil {
		return err
	}
	return os.Remove(r.path)
}

// TakeAllowed reports whether the user has allowed a request, and uses that Yes up.
func (a Approvals) TakeAllowed(r Request) bool {
	path := a.requestPath("allowed", r)
	_, ok := readRequest(path)
	return ok && os.Remove(path) == nil
}
