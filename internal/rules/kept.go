package rules

import (
	"strings"

	"guard/internal/undo"
)

// A prompt about lost work says whether guard will keep a copy, and the agent's own files need no prompt.

// A Forecast is [undo.Forecast.Of] for the script that is being checked.
type Forecast func(path string, uncommitted bool) (outlook undo.Outlook, agentsOwn bool)

// These replace [whyNoCopy], as the outlook allows.
const (
	whyKept   = "git holds no copy. guard will keep one, which `guard undo` brings back."
	whyUnsure = "git holds no copy, and guard may not be able to keep one of everything."
)

// foresee adds the outlook for a path to a loss. It reports whether the agent made all of that path in this session,
// and guard will keep it.
func (x *check) foresee(l *loss, path string, uncommitted bool) (agentsOwn bool) {
	outlook := undo.NotKept
	if x.Forecast != nil {
		outlook, agentsOwn = x.Forecast(path, uncommitted)
	}
	l.someKept = l.someKept || outlook != undo.NotKept
	l.someNotKept = l.someNotKept || outlook != undo.Kept
	return agentsOwn
}

// describeLoss returns [loss.String], and notes the loss's outlook for the prompt.
func (x *check) describeLoss(l loss) string {
	text := l.String()
	if text != "" {
		x.losses = append(x.losses, l)
	}
	return text
}

// withOutlook makes a question about lost work say what guard will keep. One Yes approves the whole line,
// so a copy is promised only if there will be one of everything.
func (x *check) withOutlook(r Result) Result {
	someKept, someNotKept := false, false
	for _, l := range x.losses {
		someKept = someKept || l.someKept
		someNotKept = someNotKept || l.someNotKept || l.incomplete
	}
	aboutLoss := 0
	for _, found := range x.found {
		if rule, _ := Lookup(found.Rule); rule.Why == whyNoCopy {
			aboutLoss++
		}
	}
	unmeasured := aboutLoss > len(x.losses)
	switch {
	case x.Forecast == nil, !someKept && !unmeasured:
	case someNotKept || unmeasured:
		r.Message = strings.Replace(r.Message, whyNoCopy, whyUnsure, 1)
	default:
		r.Message = strings.Replace(r.Message, whyNoCopy, whyKept, 1)
	}
	return r
}
