package envuse

import (
	"strings"
	"testing"
)

// These readers are given any file of a project. Each result has to come from that file.
func FuzzSourceReaders(f *testing.F) {
	for _, text := range []string{
		"import a, b as c\nfrom .d import e\n", "import (\n\tx \"a/b\"\n)\nimport \"c\"",
		"require('./a'); import b from \"c\"; import(`",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, ext := range []string{".py", ".go", ".js"} {
			for _, name := range imports(text, ext) {
				last := name[strings.LastIndexByte(name, '.')+1:] // "from a import b" gives a.b too.
				if !strings.Contains(text, last) {
					t.Errorf("as %s, %q imports %q", ext, text, name)
				}
			}
		}
		setsEnvFile(text)
	})
}
