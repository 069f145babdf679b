// Package audit keeps the log of what guard stopped: one JSON object to a line.
package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"guard/internal/term"
)

// An Entry is one deny or ask. It holds no secret.
type Entry struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session_id"`
	Tool    string    `json:"tool"`
	Verdict string    `json:"verdict"`
	Rule    string    `json:"rule"`
	Reason  string    `json:"reason"`
	Detail  string    `json:"detail"`
	Cwd     string    `json:"cwd"`
}

const (
	// maxSize is the size at which the log is moved to [previous].
	maxSize = 4 << 20
	// lockWait keeps a stuck process from holding up a verdict.
	lockWait = 500 * time.Millisecond
)

func previous(path string) string { return path + ".1" }

// Append adds e to the log at path.
func Append(path string, e Entry) error {
	var line bytes.Buffer
	if err := Encode(&line, e); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	for deadline := time.Now().Add(lockWait); ; {
		if done, err := tryAppend(path, line.Bytes(), time.Now().After(deadline)); done || err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

// Encode writes e as a line of the log.
func Encode(w io.Writer, e Entry) error { return term.JSON(w, e, "") }

// tryAppend reports false if the log is locked or has just been rotated. With force it writes regardless:
// one write in append mode does not interleave, and the lock is only for rotating and repairing.
func tryAppend(path string, line []byte, force bool) (bool, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return false, err
	}
	defer f.Close()
	locked := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	info, err := f.Stat()
	if err != nil {
		return false, err
	}
	if !force && (!locked || !isAt(info, path) || info.Size() >= maxSize && os.Rename(path, previous(path)) == nil) {
		return false, nil
	}
	if _, err = f.Write(line); err != nil && locked {
		_ = f.Truncate(info.Size()) // Half a line on a full disk would spoil the next one too.
	}
	return true, err
}

func isAt(info fs.FileInfo, path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(info, now)
}

// A Reader reads a log from its oldest entry on, also while it grows and rotates.
type Reader struct {
	// Damaged counts the lines that were no entry.
	Damaged int

	path    string
	file    *os.File
	started bool
	partial []byte
}

// NewReader returns a reader of the log at path, which need not exist yet.
func NewReader(path string) *Reader { return &Reader{path: path} }

// Read returns the entries that were added since the last call.
func (r *Reader) Read() ([]Entry, error) {
	if !r.started {
		r.started = true
		r.file, _ = open(previous(r.path))
	}
	var entries []Entry
	for {
		if r.file != nil {
			info, err := r.file.Stat()
			// Looking before reading misses nothing that is written just ahead of a rotation.
			current := err == nil && isAt(info, r.path)
			if entries, err = r.drain(entries); current || err != nil {
				return entries, err
			}
			r.Close()
		}
		f, err := open(r.path)
		if errors.Is(err, fs.ErrNotExist) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		r.file, r.partial = f, nil
	}
}

// open never waits for the writer of a FIFO, and takes nothing that may have no end.
func open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func (r *Reader) drain(entries []Entry) ([]Entry, error) {
	for in := bufio.NewReader(r.file); ; {
		line, err := in.ReadBytes('\n')
		r.partial = append(r.partial, line...)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		var e Entry
		if json.Unmarshal(r.partial, &e) == nil && e.Rule != "" {
			entries = append(entries, e)
		} else {
			r.Damaged++
		}
		r.partial = r.partial[:0]
	}
}

// Close releases the open file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
