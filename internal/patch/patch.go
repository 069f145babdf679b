// Package patch reads the input of apply_patch, the tool with which OpenAI's models change files in several agents:
//
//	*** Begin Patch
//	*** Update File: a.c
//	@@
//	-old
//	+new
//	*** End Patch
package patch

import (
	"errors"
	"strings"

	"guard/internal/engine"
)

// A change is what a patch does to one file.
type change struct {
	path     string
	replaces bool   // the file is made or deleted, whatever it held
	movedTo  string // its new path, if it gets one
	added    strings.Builder
}

// Actions returns what a patch would do. It takes every line that could be a header for one,
// since the agents differ in how much white space they allow round it.
func Actions(text string) ([]engine.Action, error) {
	var changes []*change
	for line := range strings.Lines(text) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		path = strings.TrimSpace(path)
		switch {
		case header == "*** Add File" || header == "*** Delete File":
			changes = append(changes, &change{path: path, replaces: true})
		case header == "*** Update File":
			changes = append(changes, &change{path: path})
		case len(changes) == 0:
		case header == "*** Move to":
			// A second such line starts a change of its own, so that neither path goes unchecked.
			if last := changes[len(changes)-1]; last.movedTo != "" {
				changes = append(changes, &change{path: last.path})
			}
			changes[len(changes)-1].movedTo = path
		case strings.HasPrefix(line, "+"):
			changes[len(changes)-1].added.WriteString(line[1:])
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("the patch names no file")
	}
	var actions []engine.Action
	for _, c := range changes {
		actions = append(actions, engine.Write{Path: c.path, Text: c.added.String(), Blind: c.replaces})
		if c.movedTo != "" {
			moved := engine.Write{Path: c.movedTo, Text: c.added.String(), Blind: true}
			actions = append(actions, engine.Read{Path: c.path}, moved)
		}
	}
	return actions, nil
}
