// Package install changes agents' settings files so that every change can be taken back exactly.
//
// An agent's adapter writes the files that it wants into a [Plan], which changes nothing until [Plan.Apply].
// A [Receipt] for each file is kept in installs.json, in guard's state.
package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A Target says where and how guard is to be wired in.
type Target struct {
	Project    string // the top of the one project that is meant, or "" for all of the user's
	StaticOnly bool   // check commands, but do not confine them
	MCP        bool   // confine MCP servers too; for an uninstall, end only that
	// ChecksOnly says that the plan only serves to find what is missing. It leaves out what the hook adds as it goes.
	ChecksOnly bool
	// Protected is what an agent's own sandbox has to hide, where guard's cannot go inside it.
	Protected []policy.Match
}

// A Receipt records what a settings file had before guard that guard's own additions would be
// mistaken for, so that uninstalling gives back exactly the file that was there.
type Receipt struct {
	Created bool                `json:"created,omitempty"` // there was no file
	Blank   *string             `json:"blank,omitempty"`   // the file's text, if only white space
	Rules   []string            `json:"rules,omitempty"`   // entries that guard added to lists
	Empty   map[string]string   `json:"empty,omitempty"`   // empty values that guard filled, as written
	Own     map[string][]string `json:"own,omitempty"`     // those of Rules that a list already had
	NewDir  string              `json:"newDir,omitempty"`  // the outermost directory that guard made for the file
}

// receipts is the file installs.json.
type receipts struct {
	Version int                `json:"version"`
	Files   map[string]Receipt `json:"files"`
}

const receiptsVersion = 1

// A File is one settings file, as it is and as it will be.
type File struct {
	Path     string
	Old, New []byte      // nil for no file
	Receipt  *Receipt    // nil if guard has, or will have, nothing in the file
	Perm     fs.FileMode // for a file that is not there yet
	KeepDir  bool        // its directory stays when the file goes, even if guard made that
}

// Changes reports whether the file will be different.
func (f *File) Changes() bool { return !bytes.Equal(f.Old, f.New) || (f.Old == nil) != (f.New == nil) }

// A Plan is a change to settings files that has not been made yet.
type Plan struct {
	Dirs  policy.Dirs
	Files []*File // in the order in which they are written
	Links []Link  // made before the files that refer to them

	stored receipts
}

// Blank returns a plan that knows no receipts. It shows what an install would change, and is not for applying.
func Blank(dirs policy.Dirs) *Plan {
	return &Plan{Dirs: dirs, stored: receipts{Version: receiptsVersion, Files: map[string]Receipt{}}}
}

// Open reads the receipts, and returns a plan that changes nothing.
func Open(dirs policy.Dirs) (*Plan, error) {
	p := Blank(dirs)
	data, err := ReadFile(p.receiptsPath())
	if err == nil && data != nil {
		err = json.Unmarshal(data, &p.stored)
	}
	if err != nil {
		const advice = "run this in a terminal of your own; if the file is damaged, remove it"
		return nil, fmt.Errorf("cannot read %s: %w\n%s", p.receiptsPath(), err, advice)
	}
	return p, nil
}

// Wired returns the paths of the files that guard had added to when the plan was opened, sorted.
func (p *Plan) Wired() []string { return slices.Sorted(maps.Keys(p.stored.Files)) }

func (p *Plan) receiptsPath() string { return filepath.Join(p.Dirs.State, "installs.json") }

// File returns the plan's entry for a path, for the caller to change. The first call reads the file.
func (p *Plan) File(path string) (*File, error) {
	if i := slices.IndexFunc(p.Files, func(f *File) bool { return f.Path == path }); i >= 0 {
		return p.Files[i], nil
	}
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Old: data, New: data, Perm: 0o600}
	if r, known := p.stored.Files[path]; known {
		f.Receipt = &r
	}
	p.Files = append(p.Files, f)
	return f, nil
}

// Changes reports whether the plan does anything.
func (p *Plan) Changes() bool { return slices.ContainsFunc(p.Files, (*File).Changes) }

// Apply makes the change. Each file is replaced in one step.
func (p *Plan) Apply() error {
	for _, link := range p.Links {
		if err := link.Make(); err != nil {
			return err
		}
	}
	if !p.Changes() {
		return nil
	}
	// No wiring may stand without its receipt, so while files are being replaced those cover both the old and the new.
	during, after := map[string]Receipt{}, map[string]Receipt{}
	maps.Copy(during, p.stored.Files)
	maps.Copy(after, p.stored.Files)
	installs := false
	for _, f := range p.Files {
		if !f.Changes() {
			continue
		}
		delete(after, f.Path)
		if f.Receipt == nil {
			continue
		}
		earlier, r := p.stored.Files[f.Path], *f.Receipt
		r.NewDir = cmp.Or(outermostMissing(filepath.Dir(f.Path)), earlier.NewDir)
		after[f.Path] = r
		r.Rules = slices.Concat(r.Rules, earlier.Rules)
		during[f.Path], installs = r, true
	}
	if installs {
		if err := p.save(during); err != nil {
			return err
		}
	}
	for _, f := range p.Files {
		if err := f.write(); err != nil {
			return err
		}
	}
	p.removeEmptyDirs()
	return p.save(after)
}

// outermostMissing returns the first directory that making dir would make, or "".
func outermostMissing(dir string) (missing string) {
	for ; dir != filepath.Dir(dir) && !fsys.IsDir(dir); dir = filepath.Dir(dir) {
		missing = dir
	}
	return missing
}

// removeEmptyDirs removes the directories that guard made for the plan's files, as far as they are now empty.
func (p *Plan) removeEmptyDirs() {
	isNew := func(dir string) bool {
		return slices.ContainsFunc(p.Files, func(f *File) bool {
			outermost := p.stored.Files[f.Path].NewDir
			return outermost != "" && fsys.Within(dir, outermost)
		})
	}
	for _, f := range p.Files {
		if f.New != nil || f.KeepDir {
			continue
		}
		for dir := filepath.Dir(f.Path); isNew(dir); dir = filepath.Dir(dir) {
			if err := syscall.Rmdir(dir); err != nil {
				break
			}
		}
	}
}

func (p *Plan) save(files map[string]Receipt) error {
	data, err := json.MarshalIndent(receipts{Version: p.stored.Version, Files: files}, "", "  ")
	if err = errors.Join(err, os.MkdirAll(p.Dirs.State, 0o700)); err != nil {
		return err
	}
	return fsys.Write(p.receiptsPath(), append(data, '\n'), 0o600)
}

func (f *File) write() error {
	if !f.Changes() {
		return nil
	}
	if f.New == nil {
		real, _ := fsys.Resolve(f.Path) // A symlink that led nowhere was the user's.
		return os.Remove(real)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	err := fsys.Write(f.Path, f.New, f.Perm)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w\nif another tool manages that file, give it the output of guard install --dry-run", err)
	}
	return err
}

// ReadFile returns a settings file's content, or nil if it is missing.
func ReadFile(path string) ([]byte, error) {
	text, err := fsys.ReadUpTo(path, math.MaxInt64)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && text == "" { // Claude Code's sandbox puts /dev/null in place of a missing file.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && info.Mode()&fs.ModeCharDevice == 0 {
			return nil, fmt.Errorf("%s is not a regular file", path)
		}
	}
	return []byte(text), err
}

// Unreadable is the error for a settings file that guard will not touch because it cannot understand it.
func Unreadable(cause error) error {
	return fmt.Errorf("%w\nnothing was changed; mend the file and try again", cause)
}
