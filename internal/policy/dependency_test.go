package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeFile makes a file and its directories.
func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestInDependency(t *testing.T) {
	for _, tt := range []struct {
		dir, beside string
		want        bool
	}{
		{dir: "p/deploy/root@vps1"},
		{dir: "p/releases/app@v1.2.3"},
		{dir: "p/pkg/mod/app@v1.2.3"},
		{dir: "p/root@v2", beside: "p/cache/download/x"},
		{dir: "mods/a.io/m@v1.2.3/testdata", beside: "mods/cache/download/x", want: true},
		{dir: "mods/a.io/m@v2.0.0+incompatible", beside: "mods/cache/download/x", want: true},
		{dir: "mods/a.io/m@v0.0.0-20200101000000-abcdef123456", beside: "mods/cache/download/x", want: true},
		{dir: "p/node_modules/x", want: true},
		{dir: "p/vendor/portal"},
		{dir: "p/vendor", beside: "p/vendor/modules.txt"},
		{dir: "p/vendor/a.io/m", beside: "p/vendor/modules.txt", want: true},
		{dir: "p/vendor/acme/lib", beside: "p/vendor/autoload.php", want: true},
		{dir: "p/vendor/crate/tests", beside: "p/vendor/crate/.cargo-checksum.json", want: true},
		{dir: "p/vendor/bundle/ruby", beside: "p/Gemfile", want: true},
		{dir: "p/vendor/portal", beside: "p/Gemfile"},
		{dir: "p/k8s/Pods/api"},
		{dir: "p/Pods/Lib", beside: "p/Pods/Manifest.lock", want: true},
		{dir: "p/.venv", beside: "p/.venv/pyvenv.cfg"},
		{dir: "p/.venv/share", beside: "p/.venv/pyvenv.cfg", want: true},
		{dir: "p/.cargo"},
		{dir: "p/.cargo/registry/src", want: true},
		{dir: "p/.gradle/signing"},
		{dir: "p/.cache/deploy"},
		{dir: ".cache/tool", want: true},
		{dir: ".cache/work/app", beside: ".cache/work/app/.git/HEAD"},
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		for name := range strings.FieldsSeq(tt.dir + "/.env " + tt.beside) {
			writeFile(t, filepath.Join(home, name), "")
		}
		if got := InDependency(filepath.Join(home, tt.dir)); got != tt.want {
			t.Errorf("%s beside %q: got %t, want %t", tt.dir, tt.beside, got, tt.want)
		}
		if DependencyTree(filepath.Join(home, tt.dir, ".env")) {
			t.Errorf("the file %s/.env is taken for a dependency tree", tt.dir)
		}
	}
}
