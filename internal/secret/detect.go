// Package secret recognises secrets: by a token's format, by the name that a value goes under,
// and by how a value looks.
//
// [Detect] is the one detector. It gives each place in a text a [Level], and a caller asks for the lowest
// that is worth the cost of a false alarm. It finds:
//
//   - tokens of known formats (formats.go, shapes.go), but for those that are public by design (public.go);
//   - values after a secret's name (vocabulary.go), in any syntax (assignment.go), judged in level.go;
//   - passwords in commands (option.go), and among the arguments of a function that logs in (call.go);
//   - any of these inside base64 (encoded.go).
//
// [Variable] and [Harmless] judge one setting, and [StandIn] makes a placeholder for its value.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// A Level is how sure the detector is of a secret. Each level includes those after it.
type Level uint8

const (
	harmless Level = iota
	// Possible is any value after a secret's name. It suits a file that is suspect already.
	Possible
	// Stated leaves out what reads as prose, or as a task's name such as key:generate. It suits guard's messages.
	Stated
	// Likely leaves out ordinary code. It has every token, even a sample, and suits all that the model reads.
	Likely
	// Chosen leaves out samples, and keeps passwords that a person chose. It suits stopping a prompt.
	Chosen
	// Generated is only what a program made up. It suits stopping a push.
	Generated
)

// A Span is a secret's place in a text, and what to call it.
type Span struct {
	Start, End int
	Name       string
	// Tail is how many bytes at the end are no part of the secret's ID, which users have stored.
	// The ID of an assigned value covers only its first word, if that is long enough for a secret.
	Tail int
}

// Detect returns, in order and without overlap, the secrets in text that have at least the given level.
// Its time grows with the length of the text, and it is fast enough for all of a command's output.
func Detect(text string, least Level) []Span {
	return Merge(appendEncoded(detectPlain(text, least), text, least))
}

// Find is [Detect] at the level [Possible].
func Find(text string) []Span { return Detect(text, Possible) }

// detectPlain is [Detect] without a look inside base64. Its spans may overlap.
func detectPlain(text string, least Level) []Span {
	var tokens, values []Span
	table := prefixes()
	nameEnd := 0 // A name with several stems is looked at once.
	for i := table.next(text, 0); i < len(text); i = table.next(text, i+1) {
		if s, ok := table.tokenAt(text, i); ok {
			if tokenLevel(text, s) >= least {
				tokens = append(tokens, s)
			}
			values = appendCompanion(values, text, s)
			if s.Start <= i { // Otherwise what lies between may be a secret too, as the user of a URL can.
				i = max(i, s.End-1)
			}
			continue
		}
		if text[i] == ' ' && text[i+1] == '-' {
			if s, ok := optionAt(text, i, least); ok {
				values = append(values, s)
			}
			continue
		}
		if i < nameEnd || !table.stemAt(text, i) {
			continue
		}
		var a assignment
		a, nameEnd = assignmentAt(text, i)
		if s, level := a.judge(text, least); level >= least {
			values = append(values, s)
			nameEnd = s.End
			continue
		}
		values = appendArguments(values, text, nameEnd, least)
		if s, ok := pipedPassword(text, nameEnd, least); ok {
			values = append(values, s)
		}
	}
	return append(tokens, values...) // Tokens come first, so that a format's name is shown rather than a variable's.
}

// tokenLevel returns the level of a token in a known format.
func tokenLevel(text string, s Span) Level {
	switch {
	case publicToken(text, s):
		return harmless
	case credible(text, s):
		return Generated
	case s.Name == urlPasswordName:
		return samplePasswordLevel(text[s.Start:s.End], text[s.End+1:])
	}
	return Likely
}

// Merge sorts spans and joins those that overlap, under the name of the first.
func Merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, s := range spans {
		if len(merged) == 0 || s.Start >= merged[len(merged)-1].End {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		idEnd := max(last.End-last.Tail, s.End-s.Tail)
		last.End = max(last.End, s.End)
		last.Tail = last.End - idEnd
	}
	return merged
}

// Hidden is what is shown in place of a secret.
const Hidden = "<" + placeholderTag + ">"

// Mask replaces the secrets in a command or a message with [Hidden].
func Mask(text string) string {
	var b strings.Builder
	done := 0
	for _, s := range Detect(text, Stated) {
		b.WriteString(text[done:s.Start])
		b.WriteString(Hidden)
		done = s.End
	}
	b.WriteString(text[done:])
	return b.String()
}
