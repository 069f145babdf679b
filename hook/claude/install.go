package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A receipt records what a settings file had before guard that guard's own additions would be
// mistaken for, so that uninstalling gives back exactly the file that was there.
type receipt struct {
	Created bool              `json:"created,omitempty"` // there was no file
	Blank   *string           `json:"blank,omitempty"`   // the file's text, if only white space
	Rules   []string          `json:"rules,omitempty"`   // rules that guard added
	Empty   map[string]string `json:"empty,omitempty"`   // empty values that guard filled, as written
	Own     map[list][]string `json:"own,omitempty"`     // those of Rules that a list already had
}

// receipts is the file installs.json in guard's state.
type receipts struct {
	Version int                `json:"version"`
	Files   map[string]receipt `json:"files"`
}

const receiptsVersion = 1

// An Edit is a change to a settings file that has not been made yet.
type Edit struct {
	Path     string
	Old, New []byte // nil for no file

	receiptsPath string
	receipts     receipts
	replaced     []string // the rules in the file's earlier receipt
}

// Changes reports whether the edit does anything.
func (e *Edit) Changes() bool {
	return !bytes.Equal(e.Old, e.New) || (e.Old == nil) != (e.New == nil)
}

// Install works out the edit that leaves w, and no other wiring of guard's, in the file at path.
func Install(dirs policy.Dirs, path string, w Wiring) (*Edit, error) {
	e, err := Uninstall(dirs, path)
	if err != nil {
		return nil, err
	}
	if old, _ := decode(path, e.Old); len(old.Missing(w)) == 0 {
		e.New = e.Old
		return e, nil
	}
	clean, _ := decode(path, e.New)
	d, err := parseDocument(e.New)
	if err != nil {
		return nil, err
	}
	r := receipt{Created: e.New == nil, Empty: map[string]string{}}
	if text := string(e.New); !r.Created && strings.TrimSpace(strings.TrimPrefix(text, bom)) == "" {
		r.Blank = &text
	}
	for _, at := range containers() {
		if v := d.get(at...); v != nil && empty(v) {
			r.Empty[strings.Join(at, ".")] = hujson.Value{Value: v.Value}.String()
		}
	}
	for _, event := range events {
		err = errors.Join(err, appendTo(d, []string{"hooks", event.name}, HookGroup{event.matcher, []Hook{w.hook()}}))
	}
	for _, rule := range w.rules() {
		if !clean.has(rule) {
			err = errors.Join(err, appendTo(d, rule.list.path(), rule.text))
			r.Rules = append(r.Rules, rule.text)
		}
	}
	r.Own = clean.among(r.Rules)
	e.New, e.receipts.Files[path] = d.bytes(), r
	return e, err
}

// among returns, for each list, those of the texts that it has.
func (s Settings) among(texts []string) map[list][]string {
	found := map[list][]string{}
	for _, l := range lists {
		for _, text := range texts {
			if s.has(rule{l, text}) {
				found[l] = append(found[l], text)
			}
		}
	}
	return found
}

// containers lists the paths of the values that guard adds to, inner ones first.
func containers() [][]string {
	var paths [][]string
	for _, l := range lists {
		paths = append(paths, l.path())
	}
	for _, event := range events {
		paths = append(paths, []string{"hooks", event.name})
	}
	return append(paths, []string{"sandbox", "filesystem"}, []string{"sandbox"}, []string{"permissions"}, []string{"hooks"}, nil)
}

// Uninstall works out the edit that takes guard's wiring out of the file at path.
func Uninstall(dirs policy.Dirs, path string) (*Edit, error) {
	e, err := open(dirs, path)
	if err != nil {
		return nil, err
	}
	settings, err := decode(path, e.Old)
	if err != nil {
		return nil, fmt.Errorf("%w\nnothing was changed; mend the file and try again", err)
	}
	r, known := e.receipts.Files[path]
	delete(e.receipts.Files, path)
	e.replaced = r.Rules
	w, wired := settings.Wiring(dirs.Self)
	if !wired && !known {
		return e, nil
	}
	if !known { // installed on another machine, with settings that are shared
		w.AllowWrite = NewWiring(dirs, w.StaticOnly, nil).AllowWrite
		for _, rule := range w.rules() {
			r.Rules = append(r.Rules, rule.text)
		}
		r.Own = settings.among(r.Rules)
		for l, texts := range r.Own {
			r.Own[l] = slices.DeleteFunc(texts, func(text string) bool { return slices.Contains(w.rules(), rule{l, text}) })
		}
	}
	d, err := parseDocument(e.Old)
	if err != nil {
		return nil, err
	}
	filled := slices.DeleteFunc(containers(), func(at []string) bool { v := d.get(at...); return v == nil || empty(v) })
	removeWiring(d, dirs.Self, r)
	for _, at := range filled {
		if err := restore(d, at, r); err != nil {
			return nil, err
		}
	}
	switch {
	case !empty(&d.root):
		e.New = d.bytes()
	case r.Created:
		e.New = nil
	case r.Blank != nil:
		e.New = []byte(*r.Blank)
	case len(filled) > 0:
		e.New = d.bytes()
	}
	return e, nil
}

func removeWiring(d *document, self string, r receipt) {
	for _, event := range events {
		removeFrom(d.get("hooks", event.name), func(group *hujson.Value) bool {
			hooks, removed := member(group, "hooks"), false
			removeFrom(hooks, func(v *hujson.Value) bool {
				var h Hook
				_ = json.Unmarshal(v.Pack(), &h) // decode has accepted it
				_, ours := h.wiring(self)
				removed = removed || ours
				return ours
			})
			return removed && empty(hooks)
		})
	}
	for _, l := range lists {
		removeFrom(d.get(l.path()...), func(v *hujson.Value) bool {
			text, _ := v.Value.(hujson.Literal)
			return slices.Contains(r.Rules, text.String()) && !slices.Contains(r.Own[l], text.String())
		})
	}
}

// restore puts back what was at a path that removing the wiring has left empty.
func restore(d *document, at []string, r receipt) error {
	v := d.get(at...)
	if !empty(v) {
		return nil
	}
	text, wasThere := r.Empty[strings.Join(at, ".")]
	if wasThere {
		old, err := hujson.Parse([]byte(text))
		v.Value = old.Value
		return err
	}
	if len(at) > 0 {
		removeMember(d.get(at[:len(at)-1]...), v)
	}
	return nil
}

func open(dirs policy.Dirs, path string) (*Edit, error) {
	e := &Edit{Path: path, receiptsPath: filepath.Join(dirs.State, "installs.json")}
	e.receipts = receipts{receiptsVersion, map[string]receipt{}}
	data, err := readFile(e.receiptsPath)
	if err == nil && data != nil {
		err = json.Unmarshal(data, &e.receipts)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w\nrun this in a terminal of your own; if the file is damaged, remove it", e.receiptsPath, err)
	}
	e.Old, err = readFile(path)
	e.New = e.Old
	return e, err
}

// Apply makes the change. The settings file is replaced in one step.
func (e *Edit) Apply() error {
	if !e.Changes() {
		return nil
	}
	// No wiring may stand without its receipt, so until the file is replaced that covers both the old and the new.
	if r, installs := e.receipts.Files[e.Path]; installs {
		both := receipts{e.receipts.Version, maps.Clone(e.receipts.Files)}
		r.Rules = slices.Concat(r.Rules, e.replaced)
		both.Files[e.Path] = r
		if err := e.save(both); err != nil {
			return err
		}
	}
	if err := e.write(); err != nil {
		return err
	}
	return e.save(e.receipts)
}

func (e *Edit) save(all receipts) error {
	data, err := json.MarshalIndent(all, "", "  ")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(e.receiptsPath), 0o700)); err != nil {
		return err
	}
	return fsys.Write(e.receiptsPath, append(data, '\n'), 0o600)
}

func (e *Edit) write() error {
	if e.New == nil {
		real, _ := fsys.Resolve(e.Path) // A symlink that led nowhere was the user's.
		return os.Remove(real)
	}
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o755); err != nil {
		return err
	}
	err := fsys.Write(e.Path, e.New, 0o600)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w\nif another tool manages that file, give it the output of guard install --dry-run", err)
	}
	return err
}
