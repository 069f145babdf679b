package redact

import (
	"unsafe"

	"guard/internal/secret"
)

// A Stream redacts text that arrives in pieces. It holds back only an end that may become a secret.
// What its methods return is valid until the next call. The zero value is ready to use.
type Stream struct {
	held        []byte // the end of the input
	shown       int    // how much of held has been passed on, and is kept to recognise what follows
	likelyStart int    // where in held a secret has likely begun, or len(held)
	out         []byte // the buffer that the methods return
}

const (
	// context is how many bytes are kept after they have been passed on, for the name in front of a secret.
	context = secret.Context
	// coincidence is the longest start of a known value that ordinary output may well end with.
	coincidence = 3
)

// Write adds p, and returns what can be passed on.
func (s *Stream) Write(r *Redactor, p []byte) []byte {
	s.held = append(s.held, p...)
	spans, cut := r.find(s.text())
	cut = min(cut, r.index().shortStart(s.text()))
	token, likely := secret.Unfinished(s.text())
	s.likelyStart = len(s.held)
	if len(s.held)-cut > coincidence {
		s.likelyStart = cut
	}
	s.likelyStart = min(s.likelyStart, likely)
	return s.release(spans, min(cut, token), min(cut, token))
}

// Holding reports whether [Stream.Flush] would pass on more.
func (s *Stream) Holding() bool { return s.shown < len(s.held) }

// Waiting reports whether [Stream.Pause] would pass on more.
func (s *Stream) Waiting() bool { return s.shown < s.likelyStart }

// Pause is for when the writer has gone quiet, perhaps at a prompt. It returns what was held back
// on little evidence. Should that be the start of a secret after all, the rest is still replaced.
func (s *Stream) Pause(r *Redactor) []byte {
	spans, _ := r.find(s.text())
	return s.release(spans, s.likelyStart, 0)
}

// Flush returns all that is held back.
func (s *Stream) Flush(r *Redactor) []byte {
	spans, _ := r.find(s.text())
	s.likelyStart = 0
	return s.release(spans, len(s.held), 0)
}

// text returns held as a string, without a copy. It must not be used after held has changed.
func (s *Stream) text() string { return unsafe.String(unsafe.SliceData(s.held), len(s.held)) }

// release returns held up to end, with marks in place of the spans, and without what has been shown before.
// It then drops the start of held, up to a little before keep.
func (s *Stream) release(spans []secret.Span, end, keep int) []byte {
	s.out = s.out[:0]
	for _, span := range spans {
		if span.Start >= end {
			break
		}
		if span.End <= s.shown {
			continue
		}
		s.out = append(s.out, s.held[min(s.shown, span.Start):span.Start]...)
		s.out = appendMark(s.out, span.Name)
		s.shown = span.End
	}
	if s.shown < end {
		s.out = append(s.out, s.held[s.shown:end]...)
		s.shown = end
	}
	if drop := min(keep, s.shown) - context; drop > 0 {
		s.held = s.held[:copy(s.held, s.held[drop:])]
		s.shown, s.likelyStart = s.shown-drop, s.likelyStart-drop
	}
	return s.out
}
