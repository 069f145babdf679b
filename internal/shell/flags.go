package shell

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Syntax describes how a program reads its flags. The zero value is getopt with no values.
type Syntax struct {
	// Values are the flags that take a value, attached or as the next word: "-o --output".
	Values words.List
	// Attached are the short flags whose optional value must be attached, as in mysql -pSECRET.
	Attached words.List
	// Long are further long flags. If it is set, they and Values may be abbreviated.
	Long words.List
	// Stop ends the flags at the first operand, as launchers do.
	Stop bool
	// Whole reads -abc as one flag instead of three.
	Whole bool
}

// A Flag is one option, with its dashes.
type Flag struct {
	Name  string
	Value Word
}

// Flags is a parsed argument list.
type Flags struct {
	List     []Flag
	Operands []Word
	// Dash is the number of operands before "--", or -1 if there is none.
	Dash int
}

// Parse splits args into flags and operands.
func (s Syntax) Parse(args []Word) Flags {
	f := Flags{Dash: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.Text == "--" {
			f.Dash = len(f.Operands)
			f.Operands = append(f.Operands, args[i+1:]...)
			break
		}
		if len(arg.Text) < 2 || arg.Text[0] != '-' {
			if s.Stop {
				f.Operands = args[i:]
				break
			}
			f.Operands = append(slices.Grow(f.Operands, len(args)-i), arg)
			continue
		}
		needsValue := s.add(&f, arg)
		if needsValue && i+1 < len(args) {
			i++
			f.List[len(f.List)-1].Value = args[i]
		}
	}
	return f
}

// add appends the flags in arg, and reports whether the last one takes the next word.
func (s Syntax) add(f *Flags, arg Word) bool {
	name, value, attached := arg.Cut("=")
	// Some programs have long flags with one dash, as in -chdir=DIR.
	isLong := arg.Text[1] == '-' || len(name.Text) > len("-x") && s.Values.Has(name.Text)
	if s.Whole || isLong {
		full := s.complete(name.Text)
		f.List = append(f.List, Flag{Name: full, Value: value})
		return !attached && s.Values.Has(full)
	}
	known := arg.Prefix()
	for j := 1; j < len(known); j++ {
		short := "-" + known[j:j+1]
		if takes := s.Values.Has(short); takes || s.Attached.Has(short) {
			rest := arg.raw[j+1:]
			f.List = append(f.List, Flag{Name: short, Value: arg.with(rest)})
			return takes && rest == ""
		}
		f.List = append(f.List, Flag{Name: short})
	}
	return false
}

// complete returns the long flag that name abbreviates, or name itself.
func (s Syntax) complete(name string) string {
	if s.Long == "" || s.Long.Has(name) || s.Values.Has(name) {
		return name
	}
	abbreviates := func(short, full string) bool { return strings.HasPrefix(full, short) }
	if full, ok := (s.Long + " " + s.Values).Find(name, abbreviates); ok {
		return full
	}
	return name
}

// Has reports whether one of the flags is on: given, and not undone by a later --no-NAME.
func (f Flags) Has(names words.List) bool {
	on := false
	for _, flag := range f.List {
		if names.Has(flag.Name) {
			on = flag.Value.Text != "false"
		} else if rest, ok := strings.CutPrefix(flag.Name, "--no-"); ok && names.Has("--"+rest) {
			on = false
		}
	}
	return on
}

// Values returns the value of each of the named flags, in order.
func (f Flags) Values(names words.List) []Word {
	var values []Word
	for _, flag := range f.List {
		if names.Has(flag.Name) {
			values = append(values, flag.Value)
		}
	}
	return values
}

// Value returns the value of the last of the named flags.
func (f Flags) Value(names words.List) (Word, bool) {
	values := f.Values(names)
	if len(values) == 0 {
		return Word{}, false
	}
	return values[len(values)-1], true
}

// Operand returns the text of operand i, or "" if there are fewer.
func (f Flags) Operand(i int) string {
	if i < len(f.Operands) {
		return f.Operands[i].Text
	}
	return ""
}
