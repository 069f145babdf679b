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
	origin  origin // whose file it is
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

// apply adds a document's settings to the Config, and returns the first mistake in them, or nil.
func (f *file) apply(doc *document) *mistake {
	f.Protect.Paths = append(f.Protect.Paths, f.list("protect.paths", doc.Protect.Paths, f.protectedPath)...)
	f.Protect.Names = append(f.Protect.Names, f.list("protect.names", doc.Protect.Names, namePattern)...)
	if doc.Protect.Exempt != nil && f.mayLoosen("protect.exempt", "protect.exempt") {
		f.Protect.Exempt = f.list("protect.exempt", doc.Protect.Exempt, f.exemption)
	}
	f.Identity = append(f.Identity, f.list("scan.identity", doc.Scan.Identity, identityPattern)...)
	f.Sandbox.Commands = append(f.Sandbox.Commands, f.list("sandbox.commands", doc.Sandbox.Commands, singleSpaced)...)
	f.Sandbox.AllGitWrites = f.Sandbox.AllGitWrites || doc.Sandbox.AllGitWrites

	f.applyRules(doc.Rules)
	f.applyLog(doc.Log.Path, doc.Log.Enabled)
	f.applyUndo(doc.Undo)
	if length := doc.Edit.MinLength; length != nil {
		tightens := f.origin == governed && int(*length) <= f.EditMinimum
		if tightens || f.mayLoosen("edit.min_length", "edit.min_length") {
			f.EditMinimum = int(*length)
		}
	}

	f.applyPatterns("command", doc.Commands, f.addCommand)
	f.applyPatterns("sql", doc.SQL, f.addSQL)
	for i := range doc.Tools {
		f.index = i
		f.applyTool(&doc.Tools[i])
	}
	return f.mistake
}

// applyLog applies the keys of the [log] table. Moving the log counts as loosening, since /dev/null is a path too.
func (f *file) applyLog(path *string, enabled *bool) {
	if path != nil && f.mayLoosen("log.path", "log.path") {
		log, err := f.absolute(strings.TrimSpace(*path))
		if err != nil {
			f.fail("log.path", "log.path: %v", err)
		}
		f.Log = log
	}
	if enabled == nil {
		return
	}
	keepsLogOn := *enabled && f.Log != ""
	if f.origin == governed && keepsLogOn { // That loosens nothing, so the machine's policy has no say in it.
		return
	}
	if f.mayLoosen("log.enabled", "log.enabled") && !*enabled {
		f.Log = ""
	}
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
