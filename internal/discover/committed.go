package discover

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
)

// Committed reports whether the file at path is simply its committed version, or a copy of a committed file.
func Committed(path string, run git.Runner) bool {
	content, err := fsys.Read(path)
	s := suspect{path: path, content: content, repo: repositories{}.around(filepath.Dir(path))}
	return err == nil && len(committed([]suspect{s}, run)) > 0
}

// A suspect is a file that may hold a secret.
type suspect struct {
	path, content string
	repo          *repository
}

// A repository is a git work tree, or the zero value for a file outside any.
type repository struct {
	top, index string
	stamp      stamp
}

// repositories remembers the repository around each directory.
type repositories map[string]*repository

func (rs repositories) around(dir string) *repository {
	if r, ok := rs[dir]; ok {
		return r
	}
	r := new(repository)
	if gitDir := git.Dir(dir); gitDir != "" {
		r.top = dir
		index := join(gitDir, "index")
		if _, indexStamp, err := identify(index); err == nil {
			r.index, r.stamp = index, withHead(indexStamp, gitDir)
		}
	} else if dir != "/" {
		r = rs.around(filepath.Dir(dir))
	}
	rs[dir] = r
	return r
}

// withHead adds to the stamp of an index that of HEAD's log, since git reset --soft changes HEAD alone.
func withHead(index stamp, gitDir string) stamp {
	_, head, err := identify(join(gitDir, "logs/HEAD"))
	switch {
	case err != nil:
		return index
	case index == untrusted, head == untrusted:
		return untrusted
	}
	return index ^ head<<1
}

// unchanged reports whether nothing has been staged or committed in dir since v was reached.
func (rs repositories) unchanged(v verdict, dir string) bool {
	r := rs.around(dir)
	return r.index == v.index && r.stamp == v.indexStamp && (r.index == "" || r.stamp != untrusted)
}

// committed returns the paths of the suspects that HEAD holds as they are.
func committed(suspects []suspect, run git.Runner) (paths []string) {
	indexes := map[*repository][]byte{}
	staged := map[*repository]map[string]string{} // a path from the top, to its object name
	for _, s := range suspects {
		if s.repo.index == "" || len(s.content) > fsys.MaxFile {
			continue
		}
		if _, ok := indexes[s.repo]; !ok {
			indexes[s.repo] = readIndex(s.repo.index)
		}
		// Every index format holds object names as plain bytes. Most secret files are in no index,
		// and for those this saves starting git.
		for _, name := range objectNames(s.content) {
			if bytes.Contains(indexes[s.repo], name) {
				if staged[s.repo] == nil {
					staged[s.repo] = map[string]string{}
				}
				rel, _ := filepath.Rel(s.repo.top, s.path)
				staged[s.repo][rel] = hex.EncodeToString(name)
			}
		}
	}
	for repo, files := range staged {
		paths = append(paths, inHead(repo, files, run)...)
	}
	return paths
}

// inHead returns the absolute paths of the files that HEAD holds, or holds under the same name in another directory.
// A build makes such copies, as Gradle does of a .env among the resources, and has to be able to remove them.
// files maps a path from the top to an object name.
func inHead(repo *repository, files map[string]string, run git.Runner) (paths []string) {
	held := headBlobs(repo, slices.Collect(maps.Keys(files)), run)
	var patterns []string
	for rel, object := range files {
		if blob := (namedBlob{filepath.Base(rel), object}); !held[blob] {
			patterns = append(patterns, ":(glob)**/"+blob.name)
		}
	}
	if len(patterns) > 0 {
		slices.Sort(patterns)
		out, _ := run.Output(repo.top, append([]string{"ls-files", "-z", "--"}, slices.Compact(patterns)...)...)
		namesakes := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
		maps.Copy(held, headBlobs(repo, namesakes, run))
	}
	for rel, object := range files {
		if held[namedBlob{filepath.Base(rel), object}] {
			paths = append(paths, join(repo.top, rel))
		}
	}
	return paths
}

// A namedBlob is a file's name, without its directory, and the object name of its content.
type namedBlob struct{ name, object string }

// headBlobs returns what HEAD holds at some paths from the top.
func headBlobs(repo *repository, paths []string, run git.Runner) map[namedBlob]bool {
	const pathsPerCall = 500
	held := map[namedBlob]bool{}
	for chunk := range slices.Chunk(paths, pathsPerCall) {
		args := append([]string{"--literal-pathspecs", "ls-tree", "-z", "HEAD", "--"}, chunk...)
		out, _ := run.Output(repo.top, args...)
		for entry := range strings.SplitSeq(string(out), "\x00") {
			about, rel, _ := strings.Cut(entry, "\t")
			if _, object, isBlob := strings.Cut(about, " blob "); isBlob {
				held[namedBlob{filepath.Base(rel), object}] = true
			}
		}
	}
	return held
}

func readIndex(path string) []byte {
	var data []byte
	entries, _ := fsys.List(filepath.Dir(path), -1)
	for _, e := range entries {
		if (e.Name() == "index" || strings.HasPrefix(e.Name(), "sharedindex.")) && e.Type().IsRegular() {
			part, _ := fsys.ReadUpTo(join(filepath.Dir(path), e.Name()), math.MaxInt64)
			data = append(data, part...)
		}
	}
	return data
}

// objectNames returns the names that git could have for a file, checked out with or without CRLF.
func objectNames(content string) (names [][]byte) {
	for _, text := range slices.Compact([]string{content, strings.ReplaceAll(content, "\r\n", "\n")}) {
		blob := fmt.Appendf(nil, "blob %d\x00%s", len(text), text)
		short, long := sha1.Sum(blob), sha256.Sum256(blob)
		names = append(names, short[:], long[:])
	}
	return names
}
