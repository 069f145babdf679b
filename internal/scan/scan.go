// Package scan finds what must not leave this machine: in files, in the index, and in the commits of a push.
//
// [New] makes a [Scanner]. [Scanner.Paths], [Scanner.Staged] and [Scanner.Commits] each return findings,
// which hold no secret that can be printed. Memory does not grow with the size of what is scanned.
package scan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"guard/internal/consent"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/secret"
	"guard/internal/term"
)

// A Type is a reason to report something.
type Type string

const (
	Secret   Type = "secret"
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
	ID string `json:"id"`
	Place
	Type   Type   `json:"type"`
	Kind   string `json:"kind"`
	Masked string `json:"masked,omitempty"`
	// Repeats counts the later commits that have the same at the same place.
	Repeats int `json:"repeats,omitempty"`

	value string
	order int // among the commits, newest first
}

// Options say what to look for besides the known formats.
type Options struct {
	Policy   *policy.Policy
	Known    *redact.Redactor // the user's own values
	Identity []string
	Host     string
	Allowed  consent.Findings
}

// A Scanner does one scan.
type Scanner struct {
	// Done counts the files or commits that have been scanned, and Bytes their text.
	Done, Bytes atomic.Int64

	Options
	identities []identity
	stores     func() []policy.Match
	top        string // the repository's, when paths are relative to it

	mu    sync.Mutex
	found map[findingKey]Finding
}

type findingKey struct {
	id, path string
	part     Part
	line     int
}

// New returns a Scanner.
func New(o Options) *Scanner {
	s := &Scanner{Options: o, found: map[findingKey]Finding{}}
	s.stores = sync.OnceValue(o.Policy.Stores)
	for _, pattern := range o.Identity {
		s.identities = append(s.identities, newIdentity(pattern))
	}
	return s
}

// Text returns the secrets in a text, at the lines on which they stand.
func (s *Scanner) Text(text string) []Finding {
	d := s.open(Place{Line: 1})
	d.write([]byte(strings.ReplaceAll(text, "\x00", "")))
	d.close()
	return s.take()
}

// A hit is a finding's place in a text.
type hit struct {
	secret.Span
	of Type
}

// hits returns what text must not hold, in order.
func (s *Scanner) hits(text string) (hits []hit) {
	var spans []secret.Span
	if s.Known != nil {
		spans = slices.DeleteFunc(s.Known.Values(text), func(v secret.Span) bool { return inLongerWord(text, v) })
		for i := range spans {
			spans[i].Name = "your own " + spans[i].Name
		}
	}
	for _, span := range secret.Merge(append(spans, secret.Leaks(text)...)) {
		hits = append(hits, hit{span, Secret})
	}
	hits = append(hits, s.identityHits(text)...)
	slices.SortStableFunc(hits, func(a, b hit) int { return a.Start - b.Start })
	return hits
}

// inLongerWord reports whether a short value such as "admin2024" is only part of a word, and so is there by chance.
func inLongerWord(text string, v secret.Span) bool {
	const shortestGenerated = 16
	value := text[v.Start:v.End]
	return len(value) < shortestGenerated && value == strings.ToLower(value) && !wholeWords(text, v.Start, v.End)
}

// report records that value stands at a place.
func (s *Scanner) report(at Place, of Type, kind, value string) {
	f := Finding{Place: at, Type: of, Kind: kind, order: int(s.Done.Load())}
	switch of {
	case Secret: // A key is the same key wherever it stands, and however its lines end.
		f.value = strings.Clone(value)
		f.ID, f.Masked = consent.FindingID(strings.Join(strings.Fields(value), "")), secret.Prefix(value)+"****"
		if secret.Checksummed(value) {
			f.Kind += " with a valid checksum"
		}
	case File:
		f.ID = consent.FindingID(filepath.Base(at.Path), value)
	default: // A name that is right for one repository is not for every other.
		f.ID = consent.FindingID(s.top, at.Path, strings.ToLower(value))
	}
	if _, ok := s.Allowed[f.ID]; ok {
		return
	}
	f.Kind = strings.Clone(f.Kind)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := findingKey{f.ID, at.Path, at.Part, at.Line}
	if later, ok := s.found[key]; ok {
		if f.Repeats = later.Repeats; later.Commit != f.Commit {
			f.Repeats++
		}
	}
	s.found[key] = f
}

// take returns the findings so far, the oldest commit's first, and forgets them.
func (s *Scanner) take() []Finding {
	list := make([]Finding, 0, len(s.found))
	for _, f := range s.found {
		if f.Commit == "" {
			f.order = 0
		}
		f.Path, f.Kind = s.masked(f.Path), s.masked(f.Kind)
		list = append(list, f)
	}
	clear(s.found)
	slices.SortFunc(list, func(a, b Finding) int {
		return cmp.Or(b.order-a.order, cmp.Compare(a.Commit, b.Commit), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Part, b.Part), a.Line-b.Line, cmp.Compare(a.ID, b.ID))
	})
	return list
}

// masked hides a secret in the name of a file or a variable.
func (s *Scanner) masked(path string) string {
	for _, h := range slices.Backward(s.hits(path)) {
		if h.of == Secret {
			path = path[:h.Start] + "****" + path[h.End:]
		}
	}
	return path
}

// Where writes a place on one line.
func (p Place) Where() string {
	where := term.Safe(p.Path) + string(p.Part)
	if p.Line > 0 {
		where += fmt.Sprint(":", p.Line)
	}
	return strings.TrimSpace(short(p.Commit) + " " + where)
}

func short(commit string) string { return commit[:min(len(commit), 10)] }

// What writes a finding's kind and its masked value.
func (f Finding) What() string {
	what := term.Safe(strings.TrimSpace(f.Kind + " " + f.Masked))
	if f.Repeats > 0 {
		what += ", and in " + Count(f.Repeats, "later commit")
	}
	return what
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s [%s]", f.Where(), f.What(), f.ID) }

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
