package scan

import (
	"fmt"
	"strings"

	"guard/internal/term"
)

// A Type is a reason to report something.
type Type string

const (
	Secret   Type = "secret"   // a key, or one of the user's own values
	File     Type = "file"     // a protected file
	Host     Type = "host"     // this computer's name
	Identity Type = "identity" // one of the user's patterns
)

// A Part is where in a commit or a tag something stands, if not in a file.
type Part string

const (
	Message    Part = "message"
	Author     Part = "author"
	Committer  Part = "committer"
	Tagger     Part = "tagger"
	TagMessage Part = "tag message"
)

// A Place is where something was found.
type Place struct {
	Commit string `json:"commit,omitempty"` // or the tag
	Part   Part   `json:"part,omitempty"`
	Path   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`

	root bool // the commit has no parent
}

// A Finding is one thing that must not leave.
type Finding struct {
	ID string `json:"id"` // a hash, by which the user can allow it
	Place
	Type   Type   `json:"type"`
	Kind   string `json:"kind"`
	Masked string `json:"masked,omitempty"`
	// Repeats counts the later commits that have the same at the same place.
	Repeats int `json:"repeats,omitempty"`
	// Proposed says that the repository lists it as a false alarm, in a list that the user has not accepted.
	Proposed bool `json:"-"`

	value string // the secret itself, which is never printed
	order int    // among the commits, newest first
}

// Where writes a place on one line.
func (p Place) Where() string {
	where := term.Safe(p.Path) + string(p.Part)
	if p.Line > 0 {
		where += fmt.Sprint(":", p.Line)
	}
	return strings.TrimSpace(short(p.Commit) + " " + where)
}

// short abbreviates a commit's ID.
func short(commit string) string { return commit[:min(len(commit), 10)] }

// What writes a finding's kind and its masked value.
func (f Finding) What() string {
	what := term.Safe(strings.TrimSpace(f.Kind + " " + f.Masked))
	if f.Repeats > 0 {
		what += ", and in " + Count(f.Repeats, "later commit")
	}
	return what
}

// String writes a finding on one line that is safe to print.
func (f Finding) String() string { return fmt.Sprintf("%s: %s [%s]", f.Where(), f.What(), f.ID) }

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
