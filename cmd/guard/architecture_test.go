package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The page has one row for each package, and names no package or Go file that is missing.
func TestArchitectureMatchesTheTree(t *testing.T) {
	tree := os.DirFS("../..")
	page, err := fs.ReadFile(tree, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, tables, _ := strings.Cut(string(page), "\n## Packages\n")
	tables, _, _ = strings.Cut(tables, "\n## ")
	rows := map[string]int{}
	for _, firstColumn := range regexp.MustCompile("(?m)^\\| (`[^|]*) \\|").FindAllStringSubmatch(tables, -1) {
		for name := range strings.SplitSeq(firstColumn[1], ", ") {
			rows[strings.Trim(name, "`")]++
		}
	}

	packages := map[string]bool{}
	for _, top := range []string{"cmd", "hook", "wrapper", "landlock", "seatbelt", "internal"} {
		_ = fs.WalkDir(tree, top, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.Contains(path, "/testdata/") {
				packages[strings.TrimPrefix(filepath.Dir(path), "internal/")] = true
			}
			return err
		})
	}
	for name := range packages {
		if rows[name] != 1 {
			t.Errorf("docs/architecture.md has %d rows for the package %s", rows[name], name)
		}
	}
	for name := range rows {
		if !packages[name] {
			t.Errorf("docs/architecture.md has a row for %s, which is no package", name)
		}
	}
	for _, path := range regexp.MustCompile("`([\\w/*]+/[\\w*]+\\.go)`").FindAllSubmatch(page, -1) {
		if found, _ := fs.Glob(tree, string(path[1])); len(found) == 0 {
			t.Errorf("docs/architecture.md names %s, which is missing", path[1])
		}
	}
}
