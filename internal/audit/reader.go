package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// A Reader reads a log from its oldest entry on, also while it grows and rotates. It holds one line at a time.
type Reader struct {
	// Damaged counts the lines that were no entry.
	Damaged int

	path    string
	since   time.Time
	file    *os.File // the file being read, or nil
	archive int      // the number of the last archive that was opened or passed over
	partial []byte   // a line whose end has not been written yet
}

// NewReader returns a reader of the entries from since on in the log at path, which need not exist yet.
func NewReader(path string, since time.Time) *Reader { return &Reader{path: path, since: since} }

// Read calls visit with each entry that was added since the last call, and stops at its first error.
func (r *Reader) Read(visit func(Entry) error) error {
	for {
		var finished fs.FileInfo
		if r.file != nil {
			info, err := r.file.Stat()
			if err != nil {
				return err
			}
			// This test comes before the read, or an entry that is written just ahead of a rotation could be missed.
			isCurrent := isAt(info, r.path)
			if err := r.readToEnd(visit); isCurrent || err != nil {
				return err
			}
			finished = info
		}
		next, err := r.openNext(finished)
		r.Close()
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		r.file, r.partial = next, nil
	}
}

// openNext opens the oldest file that has not been read. finished is the file that was read last, or nil.
func (r *Reader) openNext(finished fs.FileInfo) (*os.File, error) {
	// The log file is opened before the archives are listed, so that a rotation in between shows in the list.
	current, currentErr := openRegular(r.path)
	numbers, _ := archives(r.path)
	for _, number := range numbers {
		if number <= r.archive {
			continue
		}
		r.archive = number
		path := archivePath(r.path, number)
		wasJustRead := finished != nil && isAt(finished, path)
		if wasJustRead || lastWrittenBefore(path, r.since) {
			continue
		}
		archive, err := openRegular(path)
		if errors.Is(err, fs.ErrNotExist) { // It has just expired.
			continue
		}
		if currentErr == nil {
			current.Close()
		}
		return archive, err
	}
	return current, currentErr
}

// openRegular never waits for the writer of a FIFO, and opens nothing that may have no end.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func (r *Reader) readToEnd(visit func(Entry) error) error {
	in := bufio.NewReader(r.file)
	for {
		piece, err := in.ReadSlice('\n')
		r.partial = append(r.partial, piece...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		var e Entry
		err = json.Unmarshal(r.partial, &e)
		r.partial = r.partial[:0]
		if err != nil || e.Rule == "" {
			r.Damaged++
		} else if !e.Time.Before(r.since) {
			if err := visit(e); err != nil {
				return err
			}
		}
	}
}

// Close releases the open file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
