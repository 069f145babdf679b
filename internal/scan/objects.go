package scan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// objects scans tags, what they point to, blobs and trees. It passes over commits.
// objects maps the ID of each to the place at which to report its findings.
func (s *Scanner) objects(r Repository, objects map[string]Place) error {
	if len(objects) == 0 {
		return nil
	}
	targets := map[string]Place{}
	var trees []string
	read := func(out io.Reader) error {
		in := bufio.NewReader(out)
		for range objects {
			var id, kind string
			var size int64
			if _, err := fmt.Fscanln(in, &id, &kind, &size); err != nil {
				return fmt.Errorf("cannot read the object %s: %s", id, cmp.Or(kind, err.Error()))
			}
			body, at := bufio.NewReader(io.LimitReader(in, size)), objects[id]
			switch kind {
			case "tag":
				if target := s.tagHeader(body, at); target != "" {
					targets[target] = at
				}
				at.Part = TagMessage
			case "tree":
				trees = append(trees, id)
			}
			if err := s.objectBody(kind, body, at); err != nil {
				return err
			}
			_, _ = in.Discard(1) // A newline follows each object.
		}
		return nil
	}
	err := r.run(asInput(slices.Collect(maps.Keys(objects))), read, "cat-file", "--batch")
	for _, tree := range trees {
		patch := s.newPatchReader()
		patch.at = objects[tree]
		diffTree := slices.Concat([]string{"diff-tree"}, patchFlags[:], []string{emptyTree(tree), tree})
		err = errors.Join(err, r.run(asInput(nil), patch.read, diffTree...))
	}
	return errors.Join(err, s.objects(r, targets))
}

// objectBody reads an object to its end, and scans it if it is text: a blob, or the message of a tag.
func (s *Scanner) objectBody(kind string, body io.Reader, at Place) error {
	if kind != "blob" && kind != "tag" {
		_, err := io.Copy(io.Discard, body)
		return err
	}
	at.Line = 1
	text := s.open(at)
	_, err := io.Copy(text, body)
	text.close()
	return err
}

// tagHeader reads up to a tag's message, and returns what it points to unless that is a commit.
func (s *Scanner) tagHeader(body *bufio.Reader, at Place) (target string) {
	for {
		line, _ := body.ReadString('\n')
		switch word, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); {
		case word == "":
			return target
		case word == "object":
			target = value
		case word == "type" && value == "commit":
			target = ""
		case word == "tagger":
			at.Part = Tagger
			s.scanPerson(at, value)
		}
	}
}

// emptyTree returns the ID of the tree with nothing in it, by the hash that made id.
func emptyTree(id string) string {
	if len(id) == 64 {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}
