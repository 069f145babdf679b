package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// patchFlags make git's plumbing print every added line, whatever the repository's attributes and settings say.
// The context lets a changed private key be seen with the line that announces it.
var patchFlags = [...]string{
	"--patch", "--text", "--unified=3", "--find-renames", "--full-index",
	"--no-ext-diff", "--no-textconv", "--no-color",
	"--src-prefix=a/", "--dst-prefix=b/", "--diff-filter=d",
}

// A section is the part of a commit that a patchReader is in.
type section int

const (
	inHeader section = iota
	inMessage
	inFileHeader
	inHunk
)

// A patchReader scans what git diff-tree --pretty=raw, or any other diff, prints.
type patchReader struct {
	*Scanner
	at      Place
	section section
	text    *document // the message or hunk at hand

	file    *suspect // nil for an ordinary file
	isNew   bool     // the commit creates the file
	blob    string   // the ID of the file's new content
	parents int      // how many columns of + and - a hunk's lines start with
	line    int      // the number of the hunk's next line

	// unseen has the blobs that the patch does not show. In a merge, git omits a binary file even with --text.
	unseen map[string]Place
}

func (s *Scanner) newPatchReader() *patchReader {
	return &patchReader{Scanner: s, text: s.open(Place{}), unseen: map[string]Place{}}
}

// read scans a patch to its end. A line may be of any length.
func (p *patchReader) read(from io.Reader) error {
	in := bufio.NewReaderSize(from, 64<<10)
	rest := func([]byte) {} // takes what did not fit of a long line
	for atLineStart := true; ; {
		line, err := in.ReadSlice('\n')
		if !atLineStart {
			rest(line)
		} else if len(line) > 0 {
			rest = p.take(line)
		}
		if errors.Is(err, io.EOF) {
			p.endFile()
			return nil
		}
		atLineStart = err == nil
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// take deals with the start of a line, and returns what to do with any more of it.
func (p *patchReader) take(line []byte) (rest func([]byte)) {
	if p.section == inHunk && strings.IndexByte("+- \\\n", line[0]) >= 0 {
		return p.hunkLine(line)
	}
	if text, ok := bytes.CutPrefix(line, []byte("    ")); ok && p.section == inMessage {
		p.text.write(text)
		return p.text.write
	}
	word, value, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " ")
	switch {
	case word == "commit":
		p.endFile()
		p.Done.Add(1)
		commit, _, _ := strings.Cut(value, " ")
		p.at, p.section = Place{Commit: commit, root: true}, inHeader
	case word == "diff":
		p.endFile()
		p.section, p.at.Path, p.isNew = inFileHeader, diffPath(value), false
	case p.section == inHeader:
		p.headerLine(word, value, len(line) == 1)
	case strings.HasPrefix(word, "@@"):
		p.startHunk(word, value)
	case p.section == inFileHeader:
		p.fileHeaderLine(word, value)
	}
	return discard
}

// diffPath returns the file's path from what follows "diff": "--cc NAME" or "--git a/NAME b/NAME".
// A name may hold spaces, so it splits the line in the middle. If the two names differ, a "rename to" line follows.
func diffPath(header string) string {
	if name, ok := strings.CutPrefix(header, "--cc "); ok {
		return unquote(name)
	}
	middle := len(header)/2 + len("--git ")/2
	if middle >= len(header) {
		return ""
	}
	return strings.TrimPrefix(unquote(header[middle+1:]), "b/")
}

func discard([]byte) {}

// headerLine deals with a line of a commit's header. last marks the empty line before the message.
func (p *patchReader) headerLine(word, value string, last bool) {
	at := p.at
	switch {
	case word == "parent":
		p.at.root = false
	case word == "author", word == "committer":
		at.Part = Part(word)
		p.scanPerson(at, value)
	case last:
		at.Part, at.Line, p.section = Message, 1, inMessage
		p.text.reopen(at)
	}
}

// fileHeaderLine deals with a line between "diff" and the first hunk.
func (p *patchReader) fileHeaderLine(word, value string) {
	switch name, renamed := strings.CutPrefix(value, "to "); {
	case word == "new" && strings.HasPrefix(value, "file"):
		p.isNew = true
		p.scanName(p.at, p.at.Path)
	case word == "rename" && renamed:
		p.at.Path = unquote(name)
		p.scanName(p.at, p.at.Path)
	case word == "index":
		_, blob, _ := strings.Cut(value, "..")
		p.blob, _, _ = strings.Cut(blob, " ")
	case word == "Binary" && strings.Trim(p.blob, "0") != "":
		p.unseen[p.blob] = p.at
	}
}

// unquote decodes a path that git has written in C-style quotes, and leaves any other as it is.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// startHunk reads "@@ -1,2 +3,4 @@", which has one more @ and one more range for each further parent.
func (p *patchReader) startHunk(marks, ranges string) {
	p.text.close()
	if p.section == inFileHeader {
		p.file = p.suspect(filepath.Join(p.top, p.at.Path), p.at.Path)
	}
	_, added, _ := strings.Cut(ranges, "+")
	p.line, _ = strconv.Atoi(added[:len(added)-len(strings.TrimLeft(added, "0123456789"))])
	p.section, p.parents = inHunk, len(marks)-1
	at := p.at
	at.Line = p.line
	p.text.reopen(at)
}

// hunkLine deals with the start of a line of a hunk, and returns what to do with any more of it.
func (p *patchReader) hunkLine(line []byte) (rest func([]byte)) {
	signs := line[:min(p.parents, len(line)-1)] // diff.suppressBlankEmpty leaves an empty line without them.
	if line[0] == '\\' || bytes.IndexByte(signs, '-') >= 0 {
		return discard
	}
	rest = p.added
	// A line that any parent already has is only context, also in a merge.
	if len(signs) == 0 || bytes.IndexByte(signs, ' ') >= 0 {
		p.text.old = append(p.text.old, p.line)
		rest = p.text.write
	}
	p.line++
	rest(line[len(signs):])
	return rest
}

func (p *patchReader) added(text []byte) {
	p.text.write(text)
	p.file.write(text)
}

// endFile finishes the message or the file at hand.
func (p *patchReader) endFile() {
	p.text.close()
	p.judge(p.file, p.at, p.isNew)
	p.file = nil
}
