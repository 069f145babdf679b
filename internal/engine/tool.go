package engine

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"guard/internal/rules"
	"guard/internal/secret"
	"guard/internal/sql"
	"guard/internal/words"
)

// ToolCall calls a tool that guard does not know, such as an MCP server's.
// Such tools share no schema, so the engine goes by the words in the names of the tool and of its arguments.
type ToolCall struct {
	Server string // the name of the MCP server, if there is one
	Name   string
	Input  []byte // JSON
}

// Words in the names of arguments.
const (
	pathWords words.List = "path paths file files filename filepath dir directory folder source src destination dest " +
		"target uri attachment attachments"
	textWords words.List = "content text body message description title comment pattern query prompt " +
		"exclude ignore"
	scriptWords      words.List = "query queries statement statements script command code"
	commandWords     words.List = "command cmd"
	codeWords        words.List = "code script source patch diff edits replacement"
	destinationWords words.List = "destination dest"
)

// Words in the names of tools.
const (
	writeWords  words.List = "write edit create append save update replace insert patch put move rename delete remove"
	listWords   words.List = "list ls stat info exists tree"
	searchWords words.List = "search find grep read"

	databaseWords words.List = "sql db database postgres postgresql pg mysql mariadb sqlite mssql duckdb supabase " +
		"neon planetscale bigquery snowflake clickhouse d1 turso prisma mongo mongodb redis"
	dropWords     words.List = "drop delete reset"
	storeWords    words.List = "table database db schema collection project branch"
	rowWords      words.List = "row rows record records from"
	truncateWords words.List = "truncate flushall flushdb"
)

func (a ToolCall) decide(e *Engine, d *Decision) error {
	args, err := appendArguments(nil, json.NewDecoder(bytes.NewReader(a.Input)), nil)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read the %s call: %w", a.Name, err)
	}
	verbs := secret.Words(a.Name)
	names := append(secret.Words(a.Server), verbs...)
	isDatabase := databaseWords.HasAny(names) && !slices.Contains(verbs, "search")
	if isDatabase {
		d.Tighten(a.byName(e, verbs))
	}
	runsQueries := isDatabase || slices.Contains(verbs, "query")

	dir := e.options.Dir
	for _, arg := range args {
		path, isPath := arg.path()
		switch {
		case slices.Contains(arg.key, "sql"), runsQueries && scriptWords.HasAny(arg.key):
			d.Tighten(e.Checker.Query(arg.text, dialect(names)))
		case len(arg.key) == 1 && commandWords.Has(arg.key[0]):
			d.Tighten(e.Checker.Line(arg.text, dir))
		case !isPath || listWords.HasAny(verbs):
		case writeWords.HasAny(verbs) || destinationWords.HasAny(arg.key):
			d.Tighten(e.Checker.Write(path, dir, string(a.Input)))
			d.destroyers = append(d.destroyers, Write{Path: path})
		default:
			d.Tighten(e.Checker.Read(path, dir))
		}
	}
	if !searchWords.HasAny(verbs) || writeWords.HasAny(verbs) {
		a.checkMarks(e, d, args)
	}
	return nil
}

// checkMarks objects to a redaction mark that the tool may write into a file. A tool that is given neither a path
// nor code, such as one that files a ticket, may quote a mark.
func (a ToolCall) checkMarks(e *Engine, d *Decision, args []argument) {
	var text string
	var paths []string
	isCode := false
	for _, arg := range args {
		if path, isPath := arg.path(); isPath {
			paths = append(paths, e.Abs(path))
		} else if secret.HasStandIn(arg.text) && !commandWords.HasAny(arg.key) { // A command has had its own check.
			text += arg.text
			isCode = isCode || codeWords.HasAny(arg.key)
		}
	}
	for _, path := range paths {
		d.Tighten(e.Checker.Marks(path, text, false))
	}
	if isCode && len(paths) == 0 {
		d.Tighten(e.Checker.MarksAnywhere(a.Name, text))
	}
}

// byName checks a database tool whose name alone says what it destroys.
func (a ToolCall) byName(e *Engine, verbs []string) rules.Result {
	tool := strings.TrimSpace(a.Server + " " + a.Name)
	if dropWords.HasAny(verbs) && storeWords.HasAny(verbs) && !rowWords.HasAny(verbs) {
		return e.Checker.Finding(rules.DBDrop, tool, tool+" would drop stored data")
	}
	changesMany := slices.Contains(verbs, "many") && words.List("delete update").HasAny(verbs)
	if truncateWords.HasAny(verbs) || changesMany && a.unfiltered() {
		return e.Checker.Finding(rules.DBAllRows, tool, tool+" would delete or overwrite every record")
	}
	return rules.Result{}
}

// unfiltered reports whether the call lacks a filter in the style of MongoDB's.
func (a ToolCall) unfiltered() bool {
	var input struct {
		Filter map[string]json.RawMessage `json:"filter"`
	}
	return json.Unmarshal(a.Input, &input) == nil && len(input.Filter) == 0
}

func dialect(names []string) sql.Dialect {
	switch {
	case words.List("mongo mongodb").HasAny(names):
		return sql.Mongo
	case slices.Contains(names, "redis"):
		return sql.Redis
	case words.List("mysql mariadb planetscale bigquery clickhouse").HasAny(names):
		return sql.MySQL
	}
	return sql.Standard
}

// An argument is a string in a tool's input, with the words of the nearest key above it.
type argument struct {
	key  []string
	text string
}

// appendArguments appends the strings in the next JSON value, which stands under key.
func appendArguments(args []argument, dec *json.Decoder, key []string) ([]argument, error) {
	token, err := dec.Token()
	if text, ok := token.(string); ok {
		return append(args, argument{key: key, text: text}), nil
	}
	opening, isContainer := token.(json.Delim)
	if !isContainer {
		return args, err
	}
	for dec.More() {
		if opening == '{' {
			name, err := dec.Token()
			if err != nil {
				return args, err
			}
			key = secret.Words(fmt.Sprint(name))
		}
		if args, err = appendArguments(args, dec, key); err != nil {
			return args, err
		}
	}
	_, err = dec.Token() // the closing bracket
	return args, err
}

// path returns the local path that the argument may stand for.
func (a argument) path() (path string, ok bool) {
	if a.text == "" || strings.Contains(a.text, "\n") {
		return "", false
	}
	// The last word says what an argument is: body_file is a path, and file_content is not.
	namedAsPath := len(a.key) > 0 && pathWords.Has(a.key[len(a.key)-1])
	if !namedAsPath && textWords.HasAny(a.key) {
		return "", false
	}
	if path, isURI := uriPath(a.text); isURI {
		return path, path != ""
	}
	return a.text, pathWords.HasAny(a.key) || words.List("/ ~/ ./ ../").Any(a.text, strings.HasPrefix)
}

// uriPath returns the path in a URI, or "" for one on the web. Servers offer files under schemes of their own,
// so any other scheme counts as file does.
func uriPath(text string) (path string, isURI bool) {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	isScheme := scheme != "" && strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-") == ""
	if !isScheme || !strings.HasPrefix(rest, "/") {
		return "", false
	}
	if scheme == "http" || scheme == "https" {
		return "", true
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	rest = strings.TrimPrefix(rest, "//")
	if afterHost, isLocal := strings.CutPrefix(rest, "localhost/"); isLocal {
		rest = "/" + afterHost
	}
	return percentDecoded(rest), true
}

// percentDecoded replaces each %XX by its byte. Package net/url would add work to the start of every hook.
func percentDecoded(s string) string {
	parts := strings.Split(s, "%")
	for i := 1; i < len(parts); i++ {
		part := parts[i]
		if decoded, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(decoded) == 1 {
			parts[i] = string(decoded) + part[2:]
		} else {
			parts[i] = "%" + part
		}
	}
	return strings.Join(parts, "")
}
