package watch

import (
	"path/filepath"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/redact"
)

// maskReplacement is told of each secret file that guard, in any process, is about to write by way of temp.
func (w *Watcher) maskReplacement(path, temp string) error {
	real, _ := fsys.Resolve(path)
	w.watchDir(filepath.Dir(real))
	return w.sandboxes.MaskReplacement(path, temp)
}

// Learn brings the protected files and their values up to date with a file that guard has written.
func (w *Watcher) Learn(path string) {
	class := w.call.Policy.Classify(filepath.Base(path))
	content, _ := fsys.Read(path)
	holdsSecret := content != "" && (class == policy.Listed || class.HoldsSecret(content))
	isSecret := holdsSecret && !w.call.Policy.Exempt(path)
	m := discover.Found(path, class)
	w.sandboxes.RecordWrite(m, isSecret)
	if isSecret {
		w.values.add(redact.Known([]policy.Match{m}, nil))
	}
}
