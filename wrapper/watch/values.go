package watch

import (
	"os"
	"sync"

	"guard/internal/redact"
)

// Redactor returns a redactor that knows every secret saved so far.
// It is built on demand, so a command that prints nothing never pays for one.
func (w *Watcher) Redactor() *redact.Redactor {
	w.CatchUp()
	w.catchingUp.Lock() // The other output stream has to wait until the values are known.
	w.values.refresh(func() []redact.Value {
		return redact.Known(w.sandboxes.Protected(), append(os.Environ(), w.call.Withheld...))
	})
	w.catchingUp.Unlock()
	return w.values.currentRedactor()
}

// values is the secret values to redact. It only grows: an old value stays a secret after its file has changed.
type values struct {
	mu       sync.Mutex
	list     []redact.Value
	isListed map[string]bool
	upToDate bool             // list has what the protected files hold now
	redactor *redact.Redactor // nil if list has grown since it was built
}

func (v *values) add(more []redact.Value) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.isListed == nil {
		v.isListed = map[string]bool{}
	}
	for _, value := range more {
		if !v.isListed[value.Text] {
			v.isListed[value.Text] = true
			v.list = append(v.list, value)
			v.redactor = nil
		}
	}
}

// invalidate has the protected files read again before more output is passed on.
func (v *values) invalidate() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.upToDate = false
}

// refresh adds the values that read returns, if a protected file may have changed since the last call.
func (v *values) refresh(read func() []redact.Value) {
	v.mu.Lock()
	wasUpToDate := v.upToDate
	v.upToDate = true // It is set before the read, so that an invalidate during the read is not lost.
	v.mu.Unlock()
	if !wasUpToDate {
		v.add(read())
	}
}

func (v *values) currentRedactor() *redact.Redactor {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.redactor == nil {
		v.redactor = redact.New(v.list)
	}
	return v.redactor
}
