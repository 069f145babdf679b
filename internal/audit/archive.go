package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Retention is how long an entry is kept at least.
const Retention = 90 * 24 * time.Hour

func archivePath(path string, number int) string { return path + "." + strconv.Itoa(number) }

// archives returns the numbers of the log's archives, oldest first.
func archives(path string) ([]int, error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	var numbers []int
	for _, e := range entries {
		suffix, isOurs := strings.CutPrefix(e.Name(), filepath.Base(path)+".")
		number, _ := strconv.Atoi(suffix)
		if isOurs && number > 0 && strconv.Itoa(number) == suffix {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// rotate makes the log file the newest archive, and removes the archives that have expired.
// The caller holds the file's lock.
func rotate(path string) error {
	numbers, err := archives(path)
	if err != nil {
		return err
	}
	next := 1
	for _, number := range numbers {
		next = number + 1
		if lastWrittenBefore(archivePath(path, number), time.Now().Add(-Retention)) {
			os.Remove(archivePath(path, number))
		}
	}
	return os.Rename(path, archivePath(path, next))
}

// lastWrittenBefore reports whether every entry in a file is surely older than t.
func lastWrittenBefore(path string, t time.Time) bool {
	const slack = time.Minute // A file's time is coarser than an entry's.
	info, err := os.Stat(path)
	return err == nil && info.ModTime().Add(slack).Before(t)
}
