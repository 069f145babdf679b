package scan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Git LFS commits a small pointer in place of a large file, and uploads the content by itself, before git pushes.

// longestPointer is the size from which git-lfs takes no file for a pointer.
const longestPointer = 1024

// A LargeFile is the content that a pointer of Git LFS stands for.
type LargeFile struct {
	Place        // where a commit adds the pointer
	ID    string // the SHA-256 of the content
}

// A changedFile is a blob that a commit adds.
type changedFile struct {
	Place
	blob string
}

// LargeFiles returns the large files that some commits add, the newest first. revisions are arguments of git rev-list.
func (r Repository) LargeFiles(revisions []string) (files []LargeFile, err error) {
	changed, err := r.changedFiles(revisions)
	if err == nil {
		changed, err = r.smallFiles(changed)
	}
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	err = r.run(asInput(blobsOf(changed)), func(out io.Reader) error {
		in := bufio.NewReader(out)
		for _, file := range changed {
			var size int
			if _, err := fmt.Fscanln(in, &size); err != nil || size >= longestPointer {
				return fmt.Errorf("cannot read the object %s", file.blob)
			}
			text := make([]byte, size+len("\n"))
			if _, err := io.ReadFull(in, text); err != nil {
				return err
			}
			header, id, ok := strings.Cut(string(text), "\noid sha256:")
			if ok && strings.HasPrefix(header, "version ") {
				id, _, _ = strings.Cut(id, "\n")
				files = append(files, LargeFile{Place: file.Place, ID: strings.TrimSpace(id)})
			}
		}
		return nil
	}, "cat-file", "--batch=%(objectsize)")
	return files, err
}

// changedFiles returns the files that some commits add or change, the newest first.
func (r Repository) changedFiles(revisions []string) (changed []changedFile, err error) {
	commits, err := r.Lines(nil, append([]string{"rev-list", "--topo-order"}, revisions...)...)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	lines, err := r.Lines(commits, "diff-tree", "--stdin", "--root", "-r", "-c", "--raw", "--no-renames", "--no-abbrev")
	commit := ""
	for _, line := range lines {
		change, path, isChange := strings.Cut(line, "\t") // :MODES... OLD-IDS... NEW-ID STATUS
		if fields := strings.Fields(change); isChange && len(fields) >= 2 {
			changed = append(changed, changedFile{Place{Commit: commit, Path: unquote(path)}, fields[len(fields)-2]})
		} else {
			commit = line
		}
	}
	return changed, err
}

// smallFiles keeps the files that are small enough for a pointer. A removed file or a submodule has no blob.
func (r Repository) smallFiles(files []changedFile) (small []changedFile, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	sizes, err := r.Lines(blobsOf(files), "cat-file", "--batch-check=%(objectsize)")
	if len(sizes) != len(files) {
		return nil, cmp.Or(err, errors.New("git did not give the size of every file"))
	}
	for i, file := range files {
		if size, err := strconv.Atoi(sizes[i]); err == nil && size < longestPointer {
			small = append(small, file)
		}
	}
	return small, err
}

func blobsOf(files []changedFile) (ids []string) {
	for _, file := range files {
		ids = append(ids, file.blob)
	}
	return ids
}

// LargeContents scans the contents of large files. open returns nil for a path that git-lfs could not send either.
func (s *Scanner) LargeContents(r Repository, files []LargeFile, open func(string) io.ReadCloser) ([]Finding, error) {
	s.top = r.Top
	store, err := r.largeFileStore()
	if err != nil {
		return nil, err
	}
	text, buffer := s.open(Place{}), make([]byte, 64<<10)
	for _, file := range files {
		if len(file.ID) != 64 || strings.Trim(file.ID, "0123456789abcdef") != "" {
			continue
		}
		content := open(filepath.Join(store, file.ID[:2], file.ID[2:4], file.ID))
		if content == nil {
			continue
		}
		file.Line = 1
		// Most large files are binaries, of which only the start is read.
		for text.reopen(file.Place); err == nil && text.encoding != binary; {
			var n int
			n, err = content.Read(buffer)
			text.write(buffer[:n])
		}
		text.close()
		if errors.Is(err, io.EOF) {
			err = nil
		}
		if err = errors.Join(err, content.Close()); err != nil {
			return nil, err
		}
		s.Done.Add(1)
	}
	return s.take(), nil
}

// largeFileStore returns the directory in which git-lfs keeps the contents.
func (r Repository) largeFileStore() (string, error) {
	common, err := r.Lines(nil, "rev-parse", "--git-common-dir")
	if len(common) != 1 {
		return "", cmp.Or(err, errors.New("git did not name its directory"))
	}
	moved, _ := r.Lines(nil, "config", "--get", "lfs.storage") // git fails if it is not set.
	dir := r.Dir
	for _, step := range slices.Concat(common, []string{cmp.Or(strings.Join(moved, ""), "lfs")}) {
		if filepath.IsAbs(step) {
			dir = ""
		}
		dir = filepath.Join(dir, step)
	}
	return filepath.Join(dir, "objects"), nil
}
