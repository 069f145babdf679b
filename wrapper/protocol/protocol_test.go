package protocol

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"guard/internal/ipc"
)

// fill gives every field of a message its own value, so that a field which code leaves out is noticed.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem(), next)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[int]int{0: *next, 9: *next + 100}))
	case reflect.String:
		v.SetString(fmt.Sprint("\x00\xff", *next))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(int64(-*next))
	}
}

func samples() (all []Message) {
	for _, empty := range newMessage {
		m := empty()
		fill(reflect.ValueOf(m), new(int))
		all = append(all, m)
	}
	return all
}

func TestEveryFieldIsCarried(t *testing.T) {
	for _, sent := range samples() {
		got, unused, err := decode(encode(sent))
		if err != nil || len(unused) > 0 || !reflect.DeepEqual(got, sent) {
			t.Errorf("%#v arrives as %#v, %v", sent, got, err)
		}
	}
}

func TestACutMessageIsRefused(t *testing.T) {
	for _, sent := range samples() {
		p := encode(sent)
		for n := range p.Data {
			if got, _, err := decode(ipc.Packet{Data: p.Data[:n], Files: p.Files}); err == nil {
				t.Errorf("%d bytes of %T are read as %#v", n, sent, got)
			}
		}
	}
}

// Whatever arrives, each file goes either to the message or back to be closed, and the message can be sent again.
func FuzzDecode(f *testing.F) {
	for _, m := range samples() {
		p := encode(m)
		f.Add(p.Data, uint8(len(p.Files)))
	}
	f.Fuzz(func(t *testing.T, data []byte, files uint8) {
		m, unused, err := decode(ipc.Packet{Data: data, Files: make([]int, files)})
		taken := 0
		if err == nil {
			again, _, err := decode(encode(m))
			if err != nil || !reflect.DeepEqual(again, m) {
				t.Fatalf("%#v arrives as %#v, %v", m, again, err)
			}
			taken = len(encode(m).Files)
		}
		if taken+len(unused) != int(files) {
			t.Errorf("of %d files, %d are taken and %d unused", files, taken, len(unused))
		}
	})
}

func TestARequestLosesItsDirectories(t *testing.T) {
	a, b, err := Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	defer b.Close()
	dir, err := os.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	a.Tell(&Request{Argv: []string{"true"}, Files: map[int]int{3: int(dir.Fd()), 4: a.FD}})
	m, err := b.Receive()
	if err != nil {
		t.Fatal(err)
	}
	defer Discard(m)
	if got := slices.Collect(maps.Keys(m.(*Request).Files)); !slices.Equal(got, []int{4}) {
		t.Errorf("the request has the files %v", got)
	}
}

func TestAddress(t *testing.T) {
	want := Address{Socket: "/tmp/a:b/guard", Token: "T", InTool: true}
	if got := ParseAddress(want.String()); got != want || ParseAddress("a:b") != (Address{}) {
		t.Errorf("got %+v", got)
	}
}
