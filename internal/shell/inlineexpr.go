package shell

import (
	"encoding/base64"
	"strings"

	"guard/internal/words"
)

// The names with which inline code builds a path or a string.
const (
	joinCalls   words.List = "join joinpath resolve Path Pathname"
	keepCalls   words.List = "expanduser expand_path abspath realpath absolute str split strip decode toString"
	base64Calls words.List = "b64decode decode64 atob base64_decode"
	homeNames   words.List = "home homedir HOME"
	pathMethods words.List = "read_text read_bytes open write_text write_bytes"
	// pathKeywords are the keyword arguments that count as positional ones.
	pathKeywords words.List = "file path args mode"
)

// maxExpression bounds the tokens that are read for one call's arguments.
const maxExpression = 120

// seek starts the evaluation of an expression at token i.
func (p *program) seek(i int) { p.pos, p.end = i, i+maxExpression }

func (p *program) peek() token {
	if p.pos >= p.end {
		return token{}
	}
	return p.at(p.pos)
}

// accept consumes the next token if it is punct.
func (p *program) accept(punct string) bool {
	ok := p.peek().is(punct)
	if ok {
		p.pos++
	}
	return ok
}

// expression evaluates literals, and strings and paths built from them. The rest is unknown.
func (p *program) expression() string {
	for value := p.term(); ; {
		switch {
		case len(value) > maxValue:
			return unknown
		case p.accept("+"):
			value += p.term()
		case p.accept("/"):
			value += "/" + p.term()
		case p.accept("%"): // Python's formatting leaves the text before the first field as it is.
			value, _, _ = strings.Cut(value, "%")
			value += unknown + p.term()
		default:
			return value
		}
	}
}

// term evaluates one operand of an expression, with the methods that are called on it.
func (p *program) term() string {
	p.accept("$")
	value := unknown
	switch t := p.peek(); {
	case t.isString():
		p.pos++
		value = t.value()
	case p.accept("("):
		value = p.expression()
		p.arguments() // This skips to the closing parenthesis.
	case t.kind == identifier:
		p.pos++
		if known, ok := p.values[t.text]; ok {
			value = known
		} else {
			value = p.member(unknown, t.text)
		}
	}
	for p.accept(".") {
		if t := p.peek(); t.kind == identifier {
			p.pos++
			value = p.member(value, t.text)
		} else {
			value += p.term() // Perl and PHP join strings with a dot.
		}
	}
	return value
}

// member evaluates receiver.name, and calls it if arguments follow.
// The receiver of a plain function is unknown, and so is a module such as os.path.
func (p *program) member(receiver, name string) string {
	var args []string
	if p.accept("(") {
		args = p.arguments()
	}
	switch {
	case homeNames.Has(name):
		return "~"
	case decodesBase64(name, args):
		if text, err := base64.StdEncoding.DecodeString(args[0]); err == nil {
			return string(text)
		}
	case receiver != unknown:
		return p.method(receiver, name, args)
	case len(args) > 0 && (joinCalls.Has(name) || keepCalls.Has(name)):
		return strings.Join(args, "/")
	}
	return unknown
}

// decodesBase64 reports whether a call decodes its first argument, as Node's Buffer.from(text, "base64") does.
func decodesBase64(name string, args []string) bool {
	if len(args) == 0 {
		return false
	}
	return base64Calls.Has(name) || name == "from" && args[len(args)-1] == "base64"
}

// method evaluates a method of a known string or path, and records the file that it opens.
func (p *program) method(receiver, name string, args []string) string {
	switch {
	case pathMethods.Has(name):
		opensToWrite := name == "open" && len(args) > 0 && isWriteMode(args[0])
		p.open(receiver, opensToWrite || strings.HasPrefix(name, "write"))
	case keepCalls.Has(name):
		return receiver
	case name == "resolve", name == "joinpath":
		return strings.Join(append([]string{receiver}, args...), "/")
	}
	return unknown
}

// arguments evaluates a call's positional arguments, with lists flattened, and goes past its closing parenthesis.
func (p *program) arguments() (args []string) {
	for {
		start, t := p.pos, p.peek()
		switch {
		case t.is(")"):
			p.pos++
			return args
		case t.kind == endOfCode, t.is(";"):
			return args
		case t.is(","), t.is("["), t.is("]"), t.isName("my") && !p.at(start+1).is("="): // Perl: open(my $f, ...)
			p.pos++
		case t.kind == identifier && p.at(start+1).is("="):
			p.pos += 2
			value := p.expression()
			if pathKeywords.Has(t.text) {
				args = append(args, value)
			}
		case t.is("{"):
			p.end = p.pos // An object of options follows the arguments that matter.
		default:
			args = append(args, p.expression())
			p.pos = max(p.pos, start+1)
			if next := p.peek(); !next.is(",") && !next.is("]") && !next.is(")") {
				p.end = p.pos // A call without parentheses ends here.
			}
		}
	}
}
