package programs

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"guard/internal/words"
)

// A second row for a program would never be found.
func TestEachProgramHasOneRow(t *testing.T) {
	names := map[string][]words.List{}
	for row := range builtInTools {
		names["tools"] = append(names["tools"], words.List(row.Name), row.Aliases)
	}
	for _, row := range launchers {
		names["launchers"] = append(names["launchers"], row.Names)
	}
	for _, row := range interpreters {
		names["interpreters"] = append(names["interpreters"], row.Names)
	}
	for _, row := range fileUsers {
		names["fileUsers"] = append(names["fileUsers"], row.Names)
	}
	for _, row := range managers {
		names["managers"] = append(names["managers"], row.Names)
	}
	for table, lists := range names {
		seen := map[string]bool{}
		for _, list := range lists {
			for _, name := range list.Slice() {
				if seen[name] {
					t.Errorf("%s has two rows for %s", table, name)
				}
				seen[name] = true
			}
		}
	}
}

// An entry in the wrong field would match nothing, and the call would be given the credential.
func TestCallsAreInTheRightField(t *testing.T) {
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	for tool := range builtInTools {
		for _, calls := range []Calls{tool.Only, tool.Unsafe, tool.RunsCode} {
			if slices.ContainsFunc(calls.Flags.Slice(), func(word string) bool { return !isFlag(word) }) {
				t.Errorf("%s: Flags has a word that is no flag", tool.Name)
			}
			if slices.ContainsFunc(append(slices.Concat(calls.Phrases...), calls.Verbs.Slice()...), isFlag) {
				t.Errorf("%s: Verbs or Phrases has a flag", tool.Name)
			}
		}
	}
}

func TestRowsNameToolsThatExist(t *testing.T) {
	for _, m := range managers {
		if FindTool(m.Publisher, nil) == nil {
			t.Errorf("%s: no tool %q to publish with", m.Names, m.Publisher)
		}
		if m.Fetches != "" && !m.ReadsRC && FindTool(m.Installer, nil) == nil {
			t.Errorf("%s: no tool %q to install with", m.Names, m.Installer)
		}
	}
	for tool := range builtInTools {
		for _, edit := range tool.Edits {
			if FindTool(edit.Tool, nil) == nil {
				t.Errorf("%s edits the file of %q, which is no tool", tool.Name, edit.Tool)
			}
		}
	}
}

func TestFindTool(t *testing.T) {
	configured := []Tool{{Name: "ssh", Uses: "ssh corp"}, {Name: "mycli", Uses: "mycli"}}
	if got := FindTool("ssh", configured); got.Uses != "ssh corp" || got.Protocol != SSH {
		t.Errorf("a configured ssh must keep its own Uses and the checks of ssh, but is %+v", got)
	}
	if got := FindTool("mycli", configured); got.Owns() != "mycli" {
		t.Errorf("mycli is %+v", got)
	}
	if got := FindTool("git-remote-http", nil); got.Name != "git-remote-https" {
		t.Errorf("the alias gave %s", got.Name)
	}
	for _, name := range []string{"", "cat"} {
		if got := FindTool(name, configured); got != nil {
			t.Errorf("%q gave %s", name, got.Name)
		}
	}
	if slices.ContainsFunc(ProxiedTools(nil), func(tool *Tool) bool { return tool.Name == "npm" }) {
		t.Error("npm is proxied")
	}
}

func TestCallsAdd(t *testing.T) {
	var got Calls
	for _, entry := range []string{"--exec", " -x ", "--format  raw", "login", "auth show", ""} {
		got.Add(entry)
	}
	want := Calls{
		Flags:   "--exec -x",
		Options: []Option{{Flag: "--format", Value: "raw"}},
		Verbs:   "login",
		Phrases: [][]string{{"auth", "show"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
