package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// A document is a settings file as it is written. A nil field is a key that the file does not set.
// To add a setting, give it a field here and a row in keys, and copy it to the Config in apply.go.
type document struct {
	Protect struct {
		Paths  stringList `toml:"paths"`
		Names  stringList `toml:"names"`
		Exempt stringList `toml:"exempt"`
	} `toml:"protect"`
	// Rules has a verdict for each rule's ID. An ID without quotes, as in git.push, makes nested tables.
	Rules    map[string]any `toml:"rules"`
	Commands []patternTable `toml:"command"`
	SQL      []patternTable `toml:"sql"`
	Tools    []toolTable    `toml:"tool"`
	Sandbox  struct {
		AllGitWrites bool       `toml:"all_git_writes"`
		Commands     stringList `toml:"commands"`
	} `toml:"sandbox"`
	Scan struct {
		Identity stringList `toml:"identity"`
	} `toml:"scan"`
	Log struct {
		Path    *string `toml:"path"`
		Enabled *bool   `toml:"enabled"`
	} `toml:"log"`
	Edit struct {
		MinLength *uint32 `toml:"min_length"`
	} `toml:"edit"`
	Undo undoTable `toml:"undo"`
}

// A patternTable is one [[command]] or [[sql]].
type patternTable struct {
	Pattern string  `toml:"pattern"`
	Verdict string  `toml:"verdict"`
	Reason  *string `toml:"reason"`
}

// A toolTable is one [[tool]].
type toolTable struct {
	Name      string     `toml:"name"`
	Paths     stringList `toml:"paths"`
	Variables stringList `toml:"variables"`
	Uses      stringList `toml:"uses"`
	Config    stringList `toml:"config"`
	Unsafe    stringList `toml:"unsafe"`
}

// A stringList is an array of strings, or a lone string. No one Go type decodes both; see [file.list].
type stringList any

const (
	wantList    = "a list of strings that are not empty"
	wantBool    = "true or false, without quotes"
	wantVerdict = `"deny", "ask" or "none"`
)

// keys describes the keys of a document for error messages.
var keys = [...]struct{ name, want string }{
	{name: "protect.paths", want: wantList},
	{name: "protect.names", want: wantList},
	{name: "protect.exempt", want: wantList},
	{name: "command.pattern", want: "a string"},
	{name: "command.verdict", want: wantVerdict},
	{name: "command.reason", want: "a string"},
	{name: "sql.pattern", want: "a string"},
	{name: "sql.verdict", want: wantVerdict},
	{name: "sql.reason", want: "a string"},
	{name: "tool.name", want: "a program's name"},
	{name: "tool.paths", want: wantList},
	{name: "tool.variables", want: wantList},
	{name: "tool.uses", want: wantList},
	{name: "tool.config", want: wantList},
	{name: "tool.unsafe", want: wantList},
	{name: "sandbox.all_git_writes", want: wantBool},
	{name: "sandbox.commands", want: wantList},
	{name: "scan.identity", want: wantList},
	{name: "log.path", want: "a path"},
	{name: "log.enabled", want: wantBool},
	{name: "edit.min_length", want: "a number of bytes, such as 10"},
	{name: "undo.enabled", want: wantBool},
	{name: "undo.max_size", want: wantSize},
	{name: "undo.max_days", want: wantDays},
}

const tableNames = "the tables are [protect], [rules], [[command]], [[sql]], [[tool]], " +
	"[sandbox], [scan], [log], [edit] and [undo]"

// decode parses the settings file at path, whose content is text. An unknown key is an error.
func decode(path, text string) (*document, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s:1: the file is not UTF-8 text; save it as UTF-8", path)
	}

	// The first pass, into a map, finds bad syntax and anything that is defined twice. It also keeps the keys'
	// letter case. A struct ignores that, so "Paths" would silently replace "paths".
	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		line, _ := position(err)
		return nil, fmt.Errorf("%s:%d: not valid TOML: %s", path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if key := keyWithCapitals(tree); key != "" {
		return nil, fmt.Errorf("%s:%d: unknown key %s; keys are in lower case", path, lineOf(text, key, 0), key)
	}

	var doc document
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc)
	if err == nil {
		return &doc, nil
	}
	line, key := position(err)
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return nil, fmt.Errorf("%s:%d: unknown key %s; %s", path, line, key, keysBeside(key))
	}
	for _, k := range keys {
		if k.name == key {
			return nil, fmt.Errorf("%s:%d: %s must be %s", path, line, key, k.want)
		}
	}
	return nil, fmt.Errorf("%s:%d: %s has a value of the wrong type; %s", path, line, key, tableNames)
}

// position returns the line and the dotted key of the first mistake that the decoder reports.
func position(err error) (line int, key string) {
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return 1, ""
	}
	line, _ = mistake.Position()
	return line, strings.Join(mistake.Key(), ".")
}

// lineOf returns the line of a dotted key, or of the table around it. For a key in an array of tables,
// that is the header of the table at index. If the key cannot be placed, it returns 1.
//
// The decoder gives positions only with errors. So this decodes into tables that have no keys,
// for which it reports every key and every header of an array as unknown.
func lineOf(text, key string, index int) int {
	var noKeys struct{ Protect, Rules, Sandbox, Scan, Log, Edit struct{} }
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&noKeys)
	unknown, ok := errors.AsType[*toml.StrictMissingError](err)
	if !ok {
		return 1
	}
	var lines []int
	for i := range unknown.Errors {
		line, found := position(&unknown.Errors[i])
		// A key in an inline table is reported without that table's name.
		if isAround(found, key) || isAround(key, found) || strings.HasSuffix(key, "."+found) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return 1
	}
	return lines[min(index, len(lines)-1)]
}

// isAround reports whether outer is the dotted key inner, or a table around it.
func isAround(outer, inner string) bool { return strings.HasPrefix(inner+".", outer+".") }

// keysBeside lists the keys of the table that an unknown key is in, or else the tables.
func keysBeside(key string) string {
	table, _, _ := strings.Cut(key, ".")
	var known []string
	for _, k := range keys {
		if strings.HasPrefix(k.name, table+".") {
			known = append(known, k.name)
		}
	}
	if known == nil {
		return tableNames
	}
	return "there are " + strings.Join(known, ", ")
}

// keyWithCapitals returns the first dotted key in a decoded value that is not in lower case, or "".
func keyWithCapitals(value any) string {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			if key := keyWithCapitals(element); key != "" {
				return key
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if name != strings.ToLower(name) {
				return name
			}
			if key := keyWithCapitals(value[name]); key != "" {
				return name + "." + key
			}
		}
	}
	return ""
}
