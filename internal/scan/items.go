package scan

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"

	"guard/internal/term"
)

// An Item is something that a program is about to send: a text, a file, or an archive of files.
type Item struct {
	Name    string // for messages
	Content *io.SectionReader
}

const (
	// maxUnpacked bounds what the archives of one scan may expand to.
	maxUnpacked = 4 << 30
	// maxNesting is enough for a gem, which is a tar that holds a compressed tar.
	maxNesting = 3
)

// Items scans items, and the files in those that are zip, tar or gzip archives.
func (s *Scanner) Items(items []Item) ([]Finding, error) {
	u := unpacker{Scanner: s, text: s.open(Place{}), buffer: make([]byte, 64<<10), room: maxUnpacked}
	for _, item := range items {
		if err := u.item(item); err != nil {
			return nil, fmt.Errorf("cannot scan %s: %w", term.Safe(item.Name), err)
		}
	}
	return s.take(), nil
}

// An unpacker scans one file after another, with the same buffers.
type unpacker struct {
	*Scanner
	text   *document
	buffer []byte
	room   int64 // how much more it may read
}

// A member is a file in an item, or the item itself.
type member struct {
	shown string
	name  string // its path in the archive, if it is in one
	depth int
}

func (m member) inner(name string) member {
	return member{shown: m.shown + ":" + name, name: name, depth: m.depth + 1}
}

func (u *unpacker) item(item Item) error {
	top := member{shown: item.Name}
	var magic [4]byte
	_, _ = item.Content.ReadAt(magic[:], 0) // An item that is too short is no zip archive.
	if string(magic[:]) != "PK\x03\x04" {
		return u.stream(top, item.Content)
	}
	archive, err := zip.NewReader(item.Content, item.Content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.stream(top.inner(file.Name), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// stream scans a member, which may be compressed or a tar archive.
// One that is inside another archive and turns out to be damaged, as a test's fixture may be, counts as a binary.
func (u *unpacker) stream(m member, r io.Reader) error {
	const tarMagicAt = 257
	in := bufio.NewReader(r)
	start, _ := in.Peek(tarMagicAt + len("ustar")) // A failure comes again with the next read.
	var err error
	switch {
	case m.depth <= maxNesting && bytes.HasPrefix(start, []byte("\x1f\x8b\x08")):
		err = u.gzip(m, in)
	case m.depth <= maxNesting && len(start) > tarMagicAt && string(start[tarMagicAt:]) == "ustar":
		err = u.tar(m, in)
	default:
		return u.file(m, in)
	}
	if m.name != "" && u.room >= 0 {
		return nil
	}
	return err
}

func (u *unpacker) gzip(m member, r io.Reader) error {
	content, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	m.depth++
	return u.stream(m, content)
}

func (u *unpacker) tar(m member, r io.Reader) error {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := u.stream(m.inner(header.Name), archive); err != nil {
			return err
		}
	}
}

func (u *unpacker) file(m member, r io.Reader) error {
	at := Place{Path: m.shown, Line: 1}
	var file *suspect
	if m.name != "" {
		name := path.Clean("/" + m.name)
		file = u.suspect(name, name[1:])
	}
	// A binary is read to its end too. An archive would have to skip it, at the same cost but without a bound.
	for u.text.reopen(at); ; {
		n, err := r.Read(u.buffer)
		u.text.write(u.buffer[:n])
		file.write(u.buffer[:n])
		u.room -= int64(n)
		if u.room < 0 {
			return fmt.Errorf("there are more than %d GB to scan", maxUnpacked>>30)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	u.text.close()
	u.judge(file, at, true)
	return nil
}
