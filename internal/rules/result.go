package rules

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/term"
)

// A Verdict says whether a call may go ahead. A greater one is stricter.
type Verdict uint8

const (
	None Verdict = iota // guard has no objection
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"none", "ask", "deny"}[v] }

// A Result is a verdict and its grounds. Its texts hold no secret and are safe to print.
type Result struct {
	Verdict Verdict
	Rule    ID
	Match   string // the command, path or statement that matched
	Reason  string // what would happen, in one line
	Message string // Reason, why it matters and what to do next, in at most four lines

	// Next is what the agent can do instead, if anything.
	Next string
	// Beforehand is how the user can allow the call without being asked, if there is a way.
	// It completes the sentence "The user can allow it beforehand with ...".
	Beforehand string
}

// Refused turns a question that cannot be put to the user into a denial.
// The cause is a sentence that says why not, and the steps are sentences that say how to go on.
func (r Result) Refused(cause string, steps ...string) Result {
	lines := slices.Concat([]string{r.headline(), cause}, steps)
	r.Verdict = Deny
	r.Message = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return r
}

// Unattended is [Result.Refused] for a session in which nobody can be asked.
func (r Result) Unattended() Result {
	const cause = "That needs the user's Yes, and nobody can be asked in this session, so nothing was run."
	if r.Beforehand == "" {
		return r.Refused(cause, r.Next, "The user can do it in a terminal.")
	}
	return r.Refused(cause, r.Next, "The user can do it in a terminal, or allow it beforehand with "+r.Beforehand)
}

func (r Result) headline() string { return fmt.Sprintf("guard: %s. [%s]", r.Reason, r.Rule) }

// report records that a rule matched.
func (x *check) report(id ID, reason string) { x.advise(id, reason, "") }

// advise is like report, with a next step that replaces the rule's own unless it is empty.
func (x *check) advise(id ID, reason, next string) {
	rule := x.rule(id)
	if next != "" && !x.forbidden(id) {
		rule.Next = next
	}
	x.record(rule, reason)
}

// ask records a question about a grant.
func (x *check) ask(q Question) {
	x.cmd = q.Command
	rule := x.rule(q.Rule)
	if q.Routine && q.Trust != "" {
		rule.Approve = "To allow it for good: " + q.Trust
	}
	before := len(x.found)
	x.record(rule, x.quote(q.Command.Source)+" "+q.Does)
	if len(x.found) > before {
		x.found[before].Beforehand = x.printable(q.Trust, maxReason)
	}
}

// rule returns a built-in rule with the verdict that the settings give it.
func (x *check) rule(id ID) Rule {
	rule, _ := Lookup(id)
	if x.forbidden(id) {
		rule.Next = "guard's settings forbid this. " + nextUser
	}
	if verdict, set := x.Settings.Verdicts[id]; set {
		rule.Verdict = verdict
	}
	return rule
}

// forbidden reports whether the settings turn a rule's question into a denial.
func (x *check) forbidden(id ID) bool {
	rule, _ := Lookup(id)
	return rule.Verdict != Deny && x.Settings.Verdicts[id] == Deny
}

// record adds a finding, unless the settings let the command pass or the same reason is there already.
func (x *check) record(rule Rule, reason string) {
	match := x.subject
	canLift := !rule.ID.IsGrant() && !x.Settings.Tightened[rule.ID]
	if c := x.cmd; c != nil {
		match = c.Source
		// For these, guard has only an approximation of what would run.
		if c.Guessed || x.nesting.isTask && !x.forbidden(rule.ID) {
			rule.Verdict = min(rule.Verdict, Ask)
		}
		caller := cmp.Or(x.nesting.caller, c)
		if rule.Verdict == Ask && canLift && (x.Settings.safe(c) || x.Settings.safe(caller)) {
			return
		}
	}
	if rule.Verdict == None || !x.nesting.reports(rule.ID) {
		return
	}
	r := Result{
		Verdict: rule.Verdict,
		Rule:    rule.ID,
		Match:   x.printable(match, maxMatch),
		Reason:  x.printable(reason, maxReason),
		Next:    x.printable(rule.Next, maxReason),
	}
	if slices.ContainsFunc(x.found, func(old Result) bool { return strings.HasSuffix(old.Reason, r.Reason) }) {
		return
	}
	if x.onDetour {
		r.Reason = "a cd may fail or be skipped, and then " + r.Reason
		r.Next = "If the command is meant for another directory, join it to the cd with `&&`."
	}
	step := r.Next
	if r.Verdict == Ask {
		step = strings.TrimSpace(step + " " + x.printable(rule.Approve, maxReason))
	}
	r.Message = r.headline() + "\n" + x.printable(rule.Why, maxReason) + "\n" + step
	if _, builtIn := Lookup(rule.ID); builtIn && canLift {
		file := cmp.Or(x.Settings.PolicyFile, x.Policy.Short(filepath.Join(x.Policy.Config, UserSettings)))
		r.Beforehand = fmt.Sprintf("%q = \"none\" under [rules] in %s", rule.ID, term.Safe(file))
	}
	x.found = append(x.found, r)
}

func (x *check) denied() bool {
	return slices.ContainsFunc(x.found, func(r Result) bool { return r.Verdict == Deny })
}

// result returns the first of the strictest findings.
func (x *check) result() Result {
	if len(x.found) == 0 {
		return Result{}
	}
	r := slices.MaxFunc(x.found, func(a, b Result) int { return int(a.Verdict) - int(b.Verdict) })
	if r.Verdict != Ask || len(x.found) == 1 {
		return r
	}
	// One Yes approves the whole line, so the prompt names the rest.
	r.Message += "\nAlso: " + x.found[1].Reason
	if more := len(x.found) - 2; more > 0 {
		r.Message += fmt.Sprintf(", and %d more", more)
	}
	r.Message += "."

	// Only all of the steps together let the line run.
	var steps []string
	for _, found := range x.found {
		if !slices.Contains(steps, found.Beforehand) {
			steps = append(steps, found.Beforehand)
		}
	}
	r.Beforehand = strings.Join(steps, " and with ")
	if slices.Contains(steps, "") {
		r.Beforehand = ""
	}
	return r
}
