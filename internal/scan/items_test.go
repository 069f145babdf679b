package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"guard/internal/policy"
)

func tarOf(name string, content []byte) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, _ = w.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func gzipOf(content []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func zipOf(name string, content []byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	file, _ := w.Create(name)
	_, _ = file.Write(content)
	_ = w.Close()
	return b.Bytes()
}

func TestItems(t *testing.T) {
	dirs, _ := policy.FindDirs(func(name string) string { return map[string]string{"HOME": t.TempDir()}[name] })
	key := []byte("\nkey = 'sk_" + "live_9fK2mQ7xLp4Zr8VwT3nB6cYd'\n")
	whole := gzipOf(tarOf("a.js", key))
	for _, test := range []struct {
		name    string
		content []byte
		want    string
	}{
		{name: "text", content: key, want: "x:2"},
		{name: "npm", content: whole, want: "x:a.js:2"},
		{name: "wheel", content: zipOf("a.py", key), want: "x:a.py:2"},
		{name: "gem", content: tarOf("data.tar.gz", whole), want: "x:data.tar.gz:a.js:2"},
		{name: "protected file", content: tarOf("p/credentials.json", []byte(`{"a":1}`)), want: "x:p/credentials.json"},
		{name: "harmless", content: gzipOf(tarOf("a.js", []byte("let a\n")))},
		{name: "damaged fixture", content: tarOf("bad.gz", whole[:20])},
		{name: "damaged", content: whole[:20], want: "an error"},
	} {
		content := io.NewSectionReader(bytes.NewReader(test.content), 0, int64(len(test.content)))
		item := Item{Name: "x", Content: content}
		found, err := New(Options{Policy: policy.New(dirs, policy.Extra{})}).Items([]Item{item})
		got := ""
		if err != nil {
			got = "an error"
		} else if len(found) > 0 {
			got = found[0].Where()
		}
		if got != test.want {
			t.Errorf("%s: got %q (%v), want %q", test.name, got, err, test.want)
		}
	}
}
