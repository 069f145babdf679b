package jsonedit

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func parse(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAppendFollowsTheLayout(t *testing.T) {
	for before, after := range map[string]string{
		"":                           "{\n  \"a\": [\n    \"<x>\"\n  ]\n}\n",
		"\ufeff{\r\n\t\"b\": 1\r\n}": "\ufeff{\r\n\t\"b\": 1,\r\n\t\"a\": [\r\n\t\t\"<x>\"\r\n\t]\r\n}",
		`{"a":[1]}`:                  `{"a":[1, "<x>"]}`,
		`{"a":null}`:                 `{"a":["<x>"]}`,
		`{"a":[1],"a":[2]}`:          `{"a":[1],"a":[2, "<x>"]}`,
		"{\n \"a\": [1] // why\n}":   "{\n \"a\": [1, \"<x>\"] // why\n}",
	} {
		d := parse(t, before)
		err := Append(d, []string{"a"}, "<x>")
		if got := string(d.Bytes()); got != after || err != nil {
			t.Errorf("%q became %q, want %q: %v", before, got, after, err)
		}
	}
}

func TestRemovingLeavesNoTrailingComma(t *testing.T) {
	d := parse(t, `{"a": [1 , 2] , "b": 3}`)
	RemoveFrom(d.Get("a"), func(v *hujson.Value) bool { return v.Value.(hujson.Literal).Int() == 2 })
	d.Remove("b")
	d.Remove("missing", "b")
	if got := string(d.Bytes()); got != `{"a": [1 ] }` {
		t.Errorf("got %s", got)
	}
}

func TestDecodeNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"A\": 1,\n}":        "s.json:3: not plain UTF-8 JSON",
		"\ufeff{\n\"A\": \"1\"}": `s.json:2: Agent does not accept a JSON string at ".A"`,
	} {
		var settings struct{ A int }
		err := Decode("Agent", "s.json", []byte(text), &settings)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// An object is a decoded JSON object, whose members may be of any type.
type object = map[string]any

// Appending changes nothing else that the file means, keeps plain JSON plain, and can be taken back.
func FuzzAppendThenRemove(f *testing.F) {
	for _, file := range []string{
		`{"b":1}`, `{"a":[1]}`, "\ufeff{\r\n\t\"a\": [\r\n\t\t1\r\n\t]\r\n}\r\n", `{"a": [], "a": [ 1 ] }`,
		"{ // top\n \"a\": [1, /* why */ 2,],\n}", "{\"b\": 1 // why\n}", "{\"a\": [ // none\n]}", "{/* none */}",
	} {
		f.Add(file)
	}
	const added = "guard's own"
	f.Fuzz(func(t *testing.T, file string) {
		var want object
		if err := Decode("", "", WithoutComments([]byte(file)), &want); err != nil || want == nil {
			return
		}
		old, wasArray := want["a"].([]any)
		if want["a"] != nil && !wasArray || strings.Contains(file, added) {
			return
		}
		d := parse(t, file)
		hadKey := d.Get("a") != nil
		if err := Append(d, []string{"a"}, added); err != nil {
			t.Fatal(err)
		}

		want["a"] = append(old, added)
		var got object
		if err := Decode("", "", WithoutComments(d.Bytes()), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q means %v, want %v: %v", d.Bytes(), got, want, err)
		}
		isPlain := func(text []byte) bool { return json.Valid([]byte(strings.TrimPrefix(string(text), bom))) }
		if isPlain([]byte(file)) && !isPlain(d.Bytes()) {
			t.Fatalf("%q is no longer plain JSON", d.Bytes())
		}
		for _, mark := range []string{"//", "/*"} {
			if strings.Count(string(d.Bytes()), mark) != strings.Count(file, mark) {
				t.Fatalf("%q has lost a comment: %q", file, d.Bytes())
			}
		}

		d = parse(t, string(d.Bytes()))
		RemoveFrom(d.Get("a"), func(v *hujson.Value) bool { return strings.Contains(v.String(), added) })
		if !hadKey {
			d.Remove("a")
		}
		// The layout of a value that was empty is not kept here, but in package install's receipt.
		filledEmptyValue := len(old) == 0 && (hadKey || len(want) == 1)
		if got := string(d.Bytes()); isPlain([]byte(file)) && !filledEmptyValue && got != file {
			t.Fatalf("%q came back as %q", file, got)
		}
	})
}
