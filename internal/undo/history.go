package undo

import (
	"maps"
	"slices"
	"strings"

	"guard/internal/fsys"
)

// An item is one path that existed before a call, with all that the record says about it.
type item struct {
	path    string
	id      fileID
	content *entry // what was kept of it, or nil if it only moved
	move    *entry // its first move, or nil
	lastTo  string // the new name of its last move

	firstMove int // the index of move among the record's moves
}

// A history is a record, arranged for bringing it back.
type history struct {
	items []*item // sorted, so that a directory comes before what is in it
	// byPath has the items that are not selected too.
	byPath map[string]*item
	moves  []*entry // in order; a restore adds its own
	// serverDir is the data directory, if the call has run a database server.
	serverDir string
}

// readHistory reads a call's record. If there are paths, it selects only what belongs to them.
func readHistory(c *Call, paths []string) *history {
	h := &history{byPath: map[string]*item{}}
	for e := range c.entries {
		h.add(&e)
	}
	h.addLaterRuns(c)
	for it := range maps.Values(h.byPath) {
		if len(paths) == 0 || slices.ContainsFunc(paths, it.belongsTo) {
			h.items = append(h.items, it)
		}
	}
	slices.SortFunc(h.items, func(a, b *item) int { return strings.Compare(a.path, b.path) })
	return h
}

// add adds an entry. What is added first counts.
func (h *history) add(e *entry) {
	if e.kind == moved {
		h.moves = append(h.moves, e)
	}
	if e.has(carrier) || e.hasBlob() && !e.call.hasContent(e) {
		return
	}
	it := h.byPath[e.path]
	if it == nil {
		it = &item{path: e.path, id: e.id}
		h.byPath[e.path] = it
	}
	switch {
	case it.id != e.id: // Only the first file at a path was there before the call.
	case e.kind == moved:
		it.lastTo = e.to
		if it.move == nil {
			it.move, it.firstMove = e, len(h.moves)-1
		}
	case it.content == nil:
		it.content = e
	}
}

// belongsTo reports whether the item has to come back for path to: it is at or below that path,
// a directory above it, or part of the same database.
func (it *item) belongsTo(path string) bool {
	database := databaseOf(path)
	if database == "" {
		database = path
	}
	isDir := it.content != nil && it.content.isDir() || it.move != nil && it.move.isDir()
	overlaps := fsys.Within(it.path, path) || isDir && fsys.Within(path, it.path)
	return overlaps || it.path == database || databaseOf(it.path) == database
}

// places lists where a moved item may be now, the most likely last. A journal does not say which renames succeeded,
// so each is assumed both ways.
func (h *history) places(it *item) []string {
	const maxPlaces = 1000
	places := []string{it.path}
	add := func(path string) {
		places = append(slices.DeleteFunc(places, func(p string) bool { return p == path }), path)
	}
	for _, m := range h.moves[it.firstMove:] {
		switch {
		case m.id == it.id || m.id == it.move.id:
			add(m.from)
			add(m.to)
		case m.isDir() && len(places) < maxPlaces:
			for _, place := range slices.Clone(places) {
				if place != m.from && fsys.Within(place, m.from) {
					add(m.to + place[len(m.from):])
				}
			}
		}
	}
	return places
}

// locate returns where a moved item is now, or "".
func (h *history) locate(it *item) string {
	isAt := func(path string) bool {
		st, err := lstat(path)
		return err == nil && st.id == it.id
	}
	for _, likely := range [...]string{it.path, it.lastTo} {
		if isAt(likely) {
			return likely
		}
	}
	for _, place := range h.places(it) {
		if isAt(place) {
			return place
		}
	}
	return ""
}

// followEdits finds the moved files that have since been saved by an editor, which gives them another ID.
// Such a file is what now has the name that the call gave it. earlier are the moves of an interrupted restore.
func (h *history) followEdits(earlier []*entry) {
	known := map[fileID]bool{}
	for _, it := range h.byPath {
		known[it.id] = true
	}
	for _, it := range h.items {
		if it.move == nil || it.content != nil || h.locate(it) != "" {
			continue
		}
		if _, err := lstat(it.path); err == nil {
			continue
		}
		places := h.places(it)
		last := places[len(places)-1]
		st, err := lstat(last)
		if i := slices.IndexFunc(earlier, func(m *entry) bool { return m.path == last }); i >= 0 {
			st, err = earlier[i].fileStat, nil
		}
		if err == nil && !known[st.id] && st.isDir() == it.move.isDir() {
			it.id, known[st.id] = st.id, true
		}
	}
}
