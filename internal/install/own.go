package install

import (
	"bytes"
	"fmt"
	"io/fs"
)

// Mark is in each file that is wholly guard's, and tells it from a file of the user's that has the same name.
const Mark = "guard install wrote this file, and guard uninstall removes it."

// WriteOwn plans to write a file that is wholly guard's. The content has to hold [Mark].
func (p *Plan) WriteOwn(path, content string, perm fs.FileMode) error {
	f, err := p.File(path)
	if err != nil {
		return err
	}
	if f.New != nil && !f.isOwn() {
		return fmt.Errorf("%s is not guard's, and guard needs that name\nnothing was changed; rename the file", path)
	}
	f.New, f.Perm, f.Receipt = []byte(content), perm, &Receipt{Created: true}
	return nil
}

// RemoveOwn plans to remove a file that [Plan.WriteOwn] wrote, if it is there.
func (p *Plan) RemoveOwn(path string) error {
	f, err := p.File(path)
	if err == nil && f.isOwn() {
		f.New, f.Receipt = nil, nil
	}
	return err
}

func (f *File) isOwn() bool { return f.Receipt != nil || bytes.Contains(f.New, []byte(Mark)) }
