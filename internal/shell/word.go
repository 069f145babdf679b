package shell

import (
	"slices"
	"strconv"
	"strings"
)

// A mark stands for an unknown part in a string, so that the part survives expansions, variables and nested shells.
// It is a label between two private-use runes. The label says where the value comes from:
// it is a variable's name, a command's index, or empty. A string that may hold marks is called raw.
const (
	markOpen  = "\uE000"
	markClose = "\uE001"
	unknown   = markOpen + markClose
)

func mark(label string) string { return markOpen + label + markClose }

// mark returns the mark that stands for the output of c.
func (c *Command) mark() string { return mark(strconv.Itoa(c.index)) }

// A Word is one argument after expansion.
type Word struct {
	// Text is the value. An unknown part reads "$NAME", or "$…" if it has no name.
	Text string
	// Known is set when Text has no unknown part.
	Known bool
	// Pattern is the glob that produced the word, if one did.
	// A glob that matches nothing is left as it is, as bash does.
	Pattern string
	// Vars names the inherited variables whose unknown values are part of the word.
	Vars []string
	// From lists the commands whose unknown output is part of the word.
	From []*Command

	raw string // Text, with marks
}

// Literal returns the word whose value is s.
func Literal(s string) Word { return Word{Text: s, Known: true, raw: s} }

// Literals returns the words whose values are args.
func Literals(args []string) []Word {
	list := make([]Word, len(args))
	for i, arg := range args {
		list[i] = Literal(arg)
	}
	return list
}

// AllKnown reports whether no word has an unknown part.
func AllKnown(list []Word) bool {
	return !slices.ContainsFunc(list, func(w Word) bool { return !w.Known })
}

// newWord decodes the marks in raw. commands are those that the indexes in marks refer to.
func newWord(raw string, commands []*Command) Word {
	if !strings.Contains(raw, markOpen) {
		return Literal(raw)
	}
	w := Word{raw: raw}
	var text strings.Builder
	for rest := raw; ; {
		before, after, found := strings.Cut(rest, markOpen)
		text.WriteString(strings.ReplaceAll(before, markClose, ""))
		if !found {
			break
		}
		var label string
		label, rest, found = strings.Cut(after, markClose)
		isVariable := label != "" && label[0] > '9' // An index starts with a digit.
		if found && isVariable {
			w.Vars = append(w.Vars, label)
			text.WriteString("$" + label)
			continue
		}
		text.WriteString("$…")
		i, err := strconv.Atoi(label)
		if err == nil && 0 <= i && i < len(commands) {
			w.From = append(w.From, commands[i])
		}
	}
	w.Text = text.String()
	return w
}

// with returns the word for raw, which is a piece of w.raw. It keeps the origins of the unknown parts in that piece.
func (w Word) with(raw string) Word {
	piece := newWord(raw, nil)
	if !piece.Known {
		piece.From = slices.DeleteFunc(slices.Clone(w.From), func(c *Command) bool {
			return !strings.Contains(raw, c.mark())
		})
	}
	return piece
}

// Cut slices the word round the first sep, like [strings.Cut].
func (w Word) Cut(sep string) (before, after Word, found bool) {
	b, a, found := strings.Cut(w.raw, sep)
	if !found {
		return w, Literal(""), false
	}
	return w.with(b), w.with(a), true
}

// Prefix returns the text before the first unknown part.
func (w Word) Prefix() string {
	before, _, _ := strings.Cut(w.raw, markOpen)
	return before
}

// Suffix returns the text after the last unknown part.
func (w Word) Suffix() string {
	if i := strings.LastIndex(w.raw, markClose); i >= 0 {
		return w.raw[i+len(markClose):]
	}
	return w.raw
}

// Texts returns the text of each word.
func Texts(list []Word) []string {
	texts := make([]string, len(list))
	for i, w := range list {
		texts[i] = w.Text
	}
	return texts
}

// joinRaw joins words with spaces, keeping their marks.
func joinRaw(list []Word) string {
	raws := make([]string, len(list))
	for i, w := range list {
		raws[i] = w.raw
	}
	return strings.Join(raws, " ")
}
