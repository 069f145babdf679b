// Package scan finds what must not leave this machine: in files, in the index, and in the commits of a push.
//
// [New] makes a [Scanner]. [Scanner.Paths], [Scanner.Staged] and [Scanner.Commits] each return findings,
// which hold no secret that can be printed. Memory does not grow with the size of what is scanned.
//
// Every source of text (paths.go, history.go, patch.go) writes it to a document (document.go),
// which has [Scanner.hits] look at one window at a time. What is a secret is for package secret to say.
package scan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"guard/internal/consent"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/secret"
)

// Options say what to look for besides the known formats.
type Options struct {
	Policy   *policy.Policy
	Known    *redact.Redactor // the user's own values
	Level    secret.Level     // the lowest that is reported; secret.Generated if it is not set
	Identity []string         // the patterns of scan.identity
	Host     string           // this computer's name
	Allowed  consent.Findings // false alarms, which are not reported
	Proposed consent.Findings // those of a shared list that the user has not accepted
}

// A Scanner collects the findings of one scan at a time.
type Scanner struct {
	// Done counts the files or commits that have been scanned, and Bytes their text.
	Done, Bytes atomic.Int64

	Options
	identities []identity
	stores     func() []policy.Match
	top        string // the top of the work tree, if paths are relative to it

	mu    sync.Mutex
	found map[findingKey]Finding
}

// A findingKey is the same for one finding in several commits.
type findingKey struct {
	id, path string
	part     Part
	line     int
}

// New returns a Scanner. Options.Policy must be set.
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
	typ Type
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
	for _, span := range secret.Merge(append(spans, secret.Detect(text, cmp.Or(s.Level, secret.Generated))...)) {
		hits = append(hits, hit{Span: span, typ: Secret})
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

// report records that value stands at a place, unless the user has allowed it. It may be called concurrently.
// kind and value may point into a buffer that is reused, so it keeps only copies.
func (s *Scanner) report(at Place, typ Type, kind, value string) {
	s.reportHit(at, hit{Span: secret.Span{End: len(value), Name: kind}, typ: typ}, value)
}

// reportHit is [Scanner.report] for a hit in text.
func (s *Scanner) reportHit(at Place, h hit, text string) {
	typ, kind, value := h.typ, h.Name, text[h.Start:h.End]
	f := Finding{Place: at, Type: typ, Kind: kind, order: int(s.Done.Load())}
	switch typ {
	case Secret: // A key is the same key wherever it stands, and however its lines end.
		f.value = strings.Clone(value)
		f.ID = consent.FindingID(strings.Join(strings.Fields(value[:len(value)-h.Tail]), ""))
		f.Masked = secret.Prefix(value) + "****"
		if secret.Checksummed(value) {
			f.Kind += " with a valid checksum"
		}
	case File:
		f.ID = consent.FindingID(filepath.Base(at.Path), value)
	default: // A person's name may be allowed in one repository and not in others.
		f.ID = consent.FindingID(s.top, at.Path, strings.ToLower(value))
	}
	if _, ok := s.Allowed[f.ID]; ok {
		return
	}
	_, f.Proposed = s.Proposed[f.ID]
	f.Kind = strings.Clone(f.Kind)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := findingKey{id: f.ID, path: at.Path, part: at.Part, line: at.Line}
	// Commits come newest first, so the oldest that has the finding is the one that remains.
	if later, ok := s.found[key]; ok {
		f.Repeats = later.Repeats
		if later.Commit != f.Commit {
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
		return cmp.Or(
			b.order-a.order,
			cmp.Compare(a.Commit, b.Commit),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Part, b.Part),
			a.Line-b.Line,
			cmp.Compare(a.ID, b.ID),
		)
	})
	return list
}

// masked hides a secret in the name of a file or a variable.
func (s *Scanner) masked(path string) string {
	for _, h := range slices.Backward(s.hits(path)) {
		if h.typ == Secret {
			path = path[:h.Start] + "****" + path[h.End:]
		}
	}
	return path
}
