package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// Parse reads the arguments that follow "git", for a git that starts in dir, by the rules of gitcli(7).
// An empty dir stands for one that is not known.
//
// Parse never fails. It keeps an option that it does not know under the name it was given, and assumes
// that such an option takes no separate value. For a line that git refuses, the result is unspecified.
func Parse(dir string, args []string) *Command {
	c := &Command{Args: args, Dir: dir, Dash: -1}
	c.parseGlobal()
	c.optionsEnd = c.SubIndex
	if c.SubIndex < len(args) {
		c.optionsEnd++
		c.parseSub(syntaxOf(c.Sub))
	}
	return c
}

// ParseArgv is like [Parse] for a process's whole argument list. A program named git-push is read as
// "git push", and the result's Args then start with "push".
func ParseArgv(dir string, argv []string) *Command {
	if len(argv) == 0 {
		return Parse(dir, nil)
	}
	if sub, dashed := strings.CutPrefix(filepath.Base(argv[0]), "git-"); dashed {
		return Parse(dir, slices.Concat([]string{sub}, argv[1:]))
	}
	return Parse(dir, argv[1:])
}

// parseGlobal reads git's own options and finds the subcommand.
// Unlike a subcommand's options, these can be neither abbreviated nor clustered.
func (c *Command) parseGlobal() {
	for i := 0; i < len(c.Args); i++ {
		if sub, ok := subcommand(c.Args[i]); ok {
			c.Sub, c.SubIndex = sub, i
			return
		}
		name, value, attached := strings.Cut(c.Args[i], "=")
		if !attached && globalValues.Has(name) && i+1 < len(c.Args) {
			i++
			value = c.Args[i]
		}
		c.Global = append(c.Global, Option{Name: name, Value: value, Index: i})
		if name == "-C" {
			c.changeDir(value)
		}
	}
	c.SubIndex = len(c.Args)
}

// subcommand returns the subcommand that arg stands for, unless arg is one of git's own options.
func subcommand(arg string) (string, bool) {
	switch arg {
	case "-h", "--help":
		return "help", true
	case "-v", "--version":
		return "version", true
	}
	return arg, !strings.HasPrefix(arg, "-")
}

func (c *Command) changeDir(to string) {
	if filepath.IsAbs(to) {
		c.Dir = filepath.Clean(to)
	} else if c.Dir != "" {
		c.Dir = filepath.Join(c.Dir, to)
	}
}

// parseSub reads the arguments after the subcommand.
func (c *Command) parseSub(s *syntax) {
	inOptions := true
	for i := c.SubIndex + 1; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg == "--" && c.Dash < 0:
			c.Dash, inOptions = len(c.Operands), false
		case inOptions && arg == "--end-of-options":
			inOptions = false
		case inOptions && len(arg) > 1 && arg[0] == '-':
			i = c.parseOption(s, i)
		default:
			isVerb := len(c.Operands) == 0 && s.verbs.Has(arg)
			if s.optionsFirst && !isVerb {
				inOptions = false
			}
			c.Operands = append(c.Operands, arg)
			c.OperandIndex = append(c.OperandIndex, i)
		}
	}
}

// parseOption reads the option, or cluster of options, at index i. It returns the last index that it used.
func (c *Command) parseOption(s *syntax, i int) int {
	var wantsValue bool
	if strings.HasPrefix(c.Args[i], "--") {
		wantsValue = c.parseLong(s, i)
	} else {
		wantsValue = c.parseCluster(s, i)
	}
	if wantsValue {
		if i+1 == len(c.Args) {
			return i // optionsEnd stays, or this option would take one that WithOptions adds as its value.
		}
		i++
		last := &c.Options[len(c.Options)-1]
		last.Value, last.Index = c.Args[i], i
	}
	c.optionsEnd = i + 1
	return i
}

// parseLong adds the long option at index i, and reports whether its value is the next argument.
func (c *Command) parseLong(s *syntax, i int) bool {
	name, value, attached := strings.Cut(c.Args[i], "=")
	name = s.fullName(name)
	c.Options = append(c.Options, Option{Name: name, Value: value, Index: i})
	return !attached && s.values.Has(name)
}

// parseCluster adds the short options at index i, and reports whether the last one's value is the next argument.
// It stops at a character that cannot be an option, such as the "$" of a variable that was not expanded.
func (c *Command) parseCluster(s *syntax, i int) bool {
	arg := c.Args[i]
	for j := 1; j < len(arg) && isAlphanumeric(arg[j]); j++ {
		name, rest := "-"+arg[j:j+1], arg[j+1:]
		required := s.values.Has(name)
		if required || s.takesAttached(name, rest) {
			c.Options = append(c.Options, Option{Name: name, Value: rest, Index: i})
			return required && rest == ""
		}
		c.Options = append(c.Options, Option{Name: name, Index: i})
	}
	return false
}

func isAlphanumeric(b byte) bool {
	isLetter := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	return isLetter || '0' <= b && b <= '9'
}
