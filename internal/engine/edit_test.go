package engine

import "testing"

func TestReformattedEdits(t *testing.T) {
	const (
		rest     = "use {x, z}\nn = 1 < m\nk = 2\n"
		original = "import a\nimport c\n" + rest
	)
	for _, tt := range []struct {
		name, old, new, content string
		want                    bool
	}{
		{"sorted lines", "import c", "import c\nimport b", "import a\nimport b\nimport c\n" + rest, true},
		{
			"old text together again",
			"import c\nuse {x, z}", "import c\nimport b\nuse {x, z}", "import b\n" + original, true,
		},
		{"sorted words", "use {x, z}", "use {x, z, y}", "import a\nimport c\nuse { x, y, z }", true},
		{"brackets", "k = 2", "k = f(v => v)", "import a\nimport c\nuse {x, z}\nn = 1 < m\nk = f((v) => v)", true},
		{"respelled", "k = 2", "k = *Red* .50", "import a\nimport c\nuse {x, z}\nn = 1 < m\nk = _red_ 0.5", true},
		{"known word undone", "k = 2", "k = m", original, false},
		{"case undone", "k = 2", "K = 2", original, false},
		{"addition undone", "import c", "import c\nimport b", original, false},
		{"change undone, with its words elsewhere", "n = 1 < m", "n = 2 < m", original, false},
		{"operator undone", "n = 1 < m", "n = 1 <= m", original, false},
		{"removal undone", "import a\nimport c", "import c", original, false},
		{"reordering undone", "import a\nimport c", "import c\nimport a", original, false},
		{"half undone", "import c", "import c\nimport b\nimport d", "import b\n" + original, false},
	} {
		for _, known := range []string{original, ""} {
			edit := Edited{Old: tt.old, New: tt.new, Original: known}
			if got := edit.isReformatted(tt.content); got != tt.want {
				t.Errorf("%s, with %d bytes of the original: got %v", tt.name, len(known), got)
			}
		}
	}
}
