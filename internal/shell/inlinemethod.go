package shell

import (
	"slices"

	"guard/internal/programs"
)

// A Call is a call of one of [programs.DataMethods] in inline code, such as Order.objects.all().delete().
type Call struct {
	// Chain has the names that lead to the method, and then the method.
	Chain []Link
	// Text is the first argument, if that is a string with no unknown part.
	Text string
}

// A Link is one name in a [Call].
type Link struct {
	Name string
	// HasArgs is set if the name is called with arguments. An empty object, {}, does not count.
	HasArgs bool
}

// Method returns the last link.
func (c Call) Method() Link { return c.Chain[len(c.Chain)-1] }

// maxChain bounds the links that are read of one call.
const maxChain = 8

// visitMethod records the call whose method is token i, if it is one of those that the rules weigh.
func (p *program) visitMethod(i int) {
	receiver, isMethod := p.receiverEnd(i)
	isCalled := p.lang.BareCalls || p.at(i+1).is("(") || p.at(i+1).kind == backticks
	if !isMethod || !isCalled || !programs.DataMethods.Has(p.tokens[i].text) {
		return
	}
	call := Call{Chain: []Link{{Name: p.tokens[i].text, HasArgs: p.hasArgs(i)}}, Text: p.stringArgument(i)}
	for isMethod && len(call.Chain) < maxChain {
		name := p.nameEndingAt(receiver)
		if p.at(name).kind != identifier {
			break
		}
		isBlock := p.at(name + 2).is("&") // Ruby's each(&:destroy) names the method in its argument.
		call.Chain = append(call.Chain, Link{Name: p.at(name).text, HasArgs: p.hasArgs(name) && !isBlock})
		receiver, isMethod = p.receiverEnd(name)
	}
	slices.Reverse(call.Chain)
	p.c.Calls = append(p.c.Calls, call)
}

// receiverEnd returns the last token of the expression on which the name at i is called, if there is one.
func (p *program) receiverEnd(i int) (end int, ok bool) {
	if p.at(i - 1).is("$") { // Prisma's client has methods such as $executeRaw.
		i--
	}
	switch before, twoBefore := p.at(i-1), p.at(i-2); {
	case before.is("."):
		return i - 2, true
	case before.is(">") && twoBefore.is("-"), before.is(":") && twoBefore.is(":"):
		return i - 3, true
	case before.is(":") && twoBefore.is("&") && p.at(i-3).is("("):
		return i - 4, true
	}
	return 0, false
}

// nameEndingAt returns the index of the name that ends at token end, perhaps with a list of arguments.
func (p *program) nameEndingAt(end int) int {
	depth := 0
	for i := end; i > end-maxExpression; i-- {
		switch t := p.at(i); {
		case t.is(")"):
			depth++
		case t.is("("):
			depth--
		case depth <= 0:
			return i
		}
	}
	return -1
}

// hasArgs reports whether the name at token i is followed by arguments other than {}.
func (p *program) hasArgs(i int) bool {
	if !p.at(i + 1).is("(") {
		return p.at(i + 1).isString()
	}
	isEmptyObject := p.at(i+2).is("{") && p.at(i+3).is("}")
	return !p.at(i+2).is(")") && !isEmptyObject
}

// stringArgument returns the string that is the whole first argument of the method at token i, or "".
// It looks through one wrapper, such as SQLAlchemy's text("...").
func (p *program) stringArgument(i int) string {
	i++
	if p.at(i).is("(") {
		i++
	}
	if p.at(i).kind == identifier && p.at(i+1).is("(") {
		i += 2
	}
	next := p.at(i + 1)
	goesOn := next.isString() || next.is("+") || next.is("%") || next.is(".")
	if text := p.a.word(p.at(i).value()); p.at(i).isString() && text.Known && !goesOn {
		return text.Text
	}
	return ""
}
