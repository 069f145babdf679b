// Package audit keeps the log of what guard stopped: one JSON object to a line.
//
// A full log file is renamed to an archive, PATH.1, PATH.2 and so on, with the highest number the newest.
// An archive is removed only when all of it is older than [Retention].
package audit

import (
	"bytes"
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
	// maxSize is the size at which the log file becomes an archive.
	maxSize = 4 << 20
	// lockWait keeps a stuck process from holding up a verdict.
	lockWait = 500 * time.Millisecond
)

// Append adds e to the log at path, which it creates if need be. Many processes may call it at once.
func Append(path string, e Entry) error {
	var line bytes.Buffer
	if err := Encode(&line, e); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	deadline := time.Now().Add(lockWait)
	for {
		done, err := tryAppend(path, line.Bytes(), time.Now().After(deadline))
		if done || err != nil {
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
	if !force && (!locked || !isAt(info, path)) {
		return false, nil
	}
	if !force && info.Size() >= maxSize {
		if err := rotate(path); err == nil { // Otherwise the file just grows.
			return false, nil
		}
	}
	_, err = f.Write(line)
	if err != nil && locked {
		_ = f.Truncate(info.Size()) // Half a line on a full disk would spoil the next one too.
	}
	return true, err
}

// isAt reports whether the file that info describes is the one at path now.
func isAt(info fs.FileInfo, path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(info, now)
}
