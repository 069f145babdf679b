package config

import (
	"fmt"
	"strings"
)

// A file applies one settings file to a Config.
// It keeps the first mistake that it finds, after which the Config must not be used.
type file struct {
	*Config
	dir     string // the directory that the file is in
	project bool   // it is a project's file, which can only tighten
	index   int    // which table of an array such as [[command]] is being applied, from 0
	mistake *mistake
}

// A mistake is a value that has the right type, but is not allowed.
type mistake struct {
	key     string // dotted, as in "protect.paths"
	index   int    // see [file]
	message string // it names the key, and says how to fix the value
}

// fail records a mistake at a key.
func (f *file) fail(key, format string, args ...any) {
	if f.mistake == nil {
		f.mistake = &mistake{key: key, index: f.index, message: fmt.Sprintf(format, args...)}
	}
}

// userOnly fails if a project's file sets a key that could loosen protection.
func (f *file) userOnly(key string, isSet bool) {
	if f.project && isSet {
		f.cannotLoosen(key, key)
	}
}

func (f *file) cannotLoosen(key, what string) {
	f.fail(key, "a project's settings can only tighten, so %s belongs in the user's config.toml", what)
}

// apply adds a document's settings to the Config, and returns the first mistake in them, or nil.
func (f *file) apply(doc *document) *mistake {
	f.userOnly("protect.exempt", doc.Protect.Exempt != nil)
	f.userOnly("log.path", doc.Log.Path != nil)
	f.userOnly("log.enabled", doc.Log.Enabled != nil)
	f.userOnly("edit.min_length", doc.Edit.MinLength != nil)
	if f.project && len(doc.Tools) > 0 {
		f.cannotLoosen("tool", "[[tool]]")
	}

	f.Protect.Paths = append(f.Protect.Paths, f.list("protect.paths", doc.Protect.Paths, f.protectedPath)...)
	f.Protect.Names = append(f.Protect.Names, f.list("protect.names", doc.Protect.Names, namePattern)...)
	f.Protect.Exempt = append(f.Protect.Exempt, f.list("protect.exempt", doc.Protect.Exempt, f.exemption)...)
	f.Identity = append(f.Identity, f.list("scan.identity", doc.Scan.Identity, identityPattern)...)
	f.Sandbox.Commands = append(f.Sandbox.Commands, f.list("sandbox.commands", doc.Sandbox.Commands, singleSpaced)...)
	f.Sandbox.AllGitWrites = f.Sandbox.AllGitWrites || doc.Sandbox.AllGitWrites

	f.applyRules(doc.Rules)
	if doc.Log.Path != nil {
		path, err := f.absolute(strings.TrimSpace(*doc.Log.Path))
		if err != nil {
			f.fail("log.path", "log.path: %v", err)
		}
		f.Log = path
	}
	if doc.Log.Enabled != nil && !*doc.Log.Enabled {
		f.Log = ""
	}
	if doc.Edit.MinLength != nil {
		f.EditMinimum = int(*doc.Edit.MinLength)
	}

	f.applyPatterns("command", doc.Commands, f.addCommand)
	f.applyPatterns("sql", doc.SQL, f.addSQL)
	for i := range doc.Tools {
		f.index = i
		f.applyTool(&doc.Tools[i])
	}
	return f.mistake
}

// list returns the strings of a key, each trimmed and then checked and rewritten by clean.
func (f *file) list(key string, value stringList, clean func(string) (string, error)) []string {
	if value == nil {
		return nil
	}
	elements, isArray := value.([]any)
	if !isArray {
		elements = []any{value}
	}
	var list []string
	for _, element := range elements {
		text, _ := element.(string)
		text = strings.TrimSpace(text)
		if text == "" {
			f.fail(key, "%s must be %s", key, wantList)
			return nil
		}
		text, err := clean(text)
		if err != nil {
			f.fail(key, "%s: %v", key, err)
			return nil
		}
		list = append(list, text)
	}
	return list
}
