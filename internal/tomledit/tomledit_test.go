package tomledit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEdits(t *testing.T) {
	key := []string{"a", "key"}
	set := func(d *Document) { d.Set(key, "1") }
	add := func(d *Document) { d.AddItem(key, "new") }
	for _, tt := range []struct {
		name, before string
		edit         func(*Document)
		after        string // "" if the edit has to be refused
	}{
		{"a value", "[a]\nkey = 'old' # why\n", set, "[a]\nkey = 1 # why\n"},
		{"below the header", "[a] # why\r\nb = 2\r\n", set, "[a] # why\r\nkey = 1\r\nb = 2\r\n"},
		{"beside a dotted key", "a.b = 2\n", set, "a.b = 2\na.key = 1\n"},
		{"a new table", "\ufeffb = 2\n", set, "\ufeffb = 2\n\n[a]\nkey = 1\n"},
		{"an inline table", "a = {b = 2}\n", set, ""},
		{"an item", "a.key = [\n  'old',\n]\n", add, "a.key = [\"new\", \n  'old',\n]\n"},
		{"the first item", "a.key = []\n", add, "a.key = [\"new\"]\n"},
		{"an item for a string", "a.key = 'old'\n", add, ""},
		{"a table with keys stays", "[a]\nb = 2\n", func(d *Document) { d.Remove("a") }, "[a]\nb = 2\n"},
		{"a name", "[a.key]\n", func(d *Document) { d.Rename(key, "x y") }, "[a.\"x y\"]\n"},
	} {
		d := New([]byte(tt.before))
		tt.edit(d)
		want, refused := tt.after, tt.after == ""
		if refused {
			want = tt.before
		}
		if got := string(d.Bytes()); got != want || (d.Err() != nil) != refused {
			t.Errorf("%s: got %q and %v, want %q", tt.name, got, d.Err(), want)
		}
	}
}

func TestDecodeNamesTheLine(t *testing.T) {
	var content struct{ A int }
	err := Decode("c.toml", []byte("\ufeff# top\nA = = 1\n"), &content)
	if err == nil || !strings.HasPrefix(err.Error(), "c.toml:2: ") {
		t.Errorf("got %v", err)
	}
}

// A table is a decoded table, whose values may be of any type.
type table = map[string]any

func decode(text []byte) (table, error) {
	content := table{}
	return content, Decode("file", text, &content)
}

// Adding an item changes nothing else that the file means, and removing it gives back the same bytes.
func FuzzAddThenRemove(f *testing.F) {
	for _, file := range []string{
		"", "x = 1", "# only\r\n", "[a]\n", "\ufeff[a]\r\nb = 1\r\n", "a.b = 1\n[c]\n", "a = {b = 1}\n", "[a.b]\n",
		"[a]\nkey = [ # why\n 'x',\n]\n", "[a]\nkey = []", "['a']\n\"b\" = '''\n[a]\n'''\n", "a.key = 'x'\n",
		"x = 1\r\ny = 2\n",
	} {
		f.Add(file, "/a \"path\"\\\n\x7f")
	}
	path := []string{"a", "key"}
	f.Fuzz(func(t *testing.T, file, added string) {
		want, err := decode([]byte(file))
		_, isArrayOfTables := want["a"].([]any) // guard's callers refuse that when they decode the file.
		if err != nil || isArrayOfTables || !utf8.ValidString(added) {
			return
		}
		d := New([]byte(file))
		hadTable, hadKey, items := d.Has("a"), d.Has(path...), d.Items(path...)
		d.AddItem(path, added)
		if d.Err() != nil {
			if string(d.Bytes()) != file {
				t.Fatalf("a refused edit gave %q", d.Bytes())
			}
			return
		}

		if want["a"] == nil {
			want["a"] = table{}
		}
		old, _ := want["a"].(table)["key"].([]any)
		want["a"].(table)["key"] = append([]any{added}, old...)
		got, err := decode(d.Bytes())
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) { // As text, one NaN equals another.
			t.Fatalf("%q means %v, want %v: %v", d.Bytes(), got, want, err)
		}
		if got := d.Items(path...); !slices.Equal(got, append([]string{added}, items...)) {
			t.Fatalf("%q has the items %q", d.Bytes(), got)
		}

		d.RemoveItem(path, added)
		if !hadKey {
			d.Remove(path...)
		}
		if !hadTable {
			d.Remove("a")
		}
		if string(d.Bytes()) != file || d.Err() != nil {
			t.Fatalf("%q came back as %q: %v", file, d.Bytes(), d.Err())
		}
	})
}

func TestQuoteIsReadBack(t *testing.T) {
	for c := range rune(256) {
		text := "a" + string(c)
		content, err := decode([]byte("key = " + Quote(text)))
		if err != nil || content["key"] != text {
			t.Errorf("%q is read back as %q: %v", text, content["key"], err)
		}
	}
}
