package hook

import (
	"bytes"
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

// MCP tools share no schema, so guard goes by the words in the names of tools and arguments.
const (
	pathWords words.List = "path paths file files filename filepath dir directory folder source src destination dest target " +
		"uri attachment attachments"
	textWords    words.List = "content text body message description title comment pattern query prompt exclude ignore"
	writeWords   words.List = "write edit create append save update replace insert patch put move rename delete remove"
	listWords    words.List = "list ls stat info exists tree"
	databaseWord words.List = "sql db database postgres postgresql pg mysql mariadb sqlite mssql duckdb supabase neon planetscale " +
		"bigquery snowflake clickhouse d1 turso prisma mongo mongodb redis"
	scriptWords words.List = "query queries statement statements script command code"
)

// An argument is a string in a tool's input, with the words of the nearest key above it.
type argument struct {
	key  []string
	text string
}

// arguments appends the strings in the next JSON value.
func arguments(dec *json.Decoder, key []string, list []argument) ([]argument, error) {
	token, err := dec.Token()
	switch token := token.(type) {
	case string:
		list = append(list, argument{key, token})
	case json.Delim:
		for err == nil && dec.More() {
			if token == '{' {
				var name json.Token
				name, err = dec.Token()
				key = secret.Words(fmt.Sprint(name))
			}
			if err == nil {
				list, err = arguments(dec, key, list)
			}
		}
		if err == nil {
			_, err = dec.Token()
		}
	}
	return list, err
}

func (c *check) mcp() (*answer, error) {
	args, err := arguments(json.NewDecoder(bytes.NewReader(c.event.ToolInput)), nil, nil)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("cannot read the %s call: %w", c.event.Tool, err)
	}
	names := secret.Words(c.event.Tool)
	verbs := secret.Words(c.event.Tool[strings.LastIndex(c.event.Tool, "__"):])
	database := databaseWord.HasAny(names) && !slices.Contains(verbs, "search")
	r := rules.Result{}
	if database {
		r = c.databaseTool(verbs)
	}
	for _, arg := range args {
		switch {
		case slices.Contains(arg.key, "sql"), scriptWords.HasAny(arg.key) && (database || slices.Contains(verbs, "query")):
			r = stricter(r, c.rules.Query(arg.text, dialect(names)))
		case len(arg.key) == 1 && words.List("command cmd").Has(arg.key[0]):
			r = stricter(r, c.rules.Line(arg.text, c.event.Cwd))
		case !arg.isPath() || listWords.HasAny(verbs):
		case writeWords.HasAny(verbs) || words.List("destination dest").HasAny(arg.key):
			r = stricter(r, c.rules.Write(arg.text, c.event.Cwd, string(c.event.ToolInput)))
		default:
			r = stricter(r, c.rules.Read(arg.text, c.event.Cwd))
		}
	}
	return c.decide(r), nil
}

func (a argument) isPath() bool {
	if a.text == "" || strings.Contains(a.text, "\n") || textWords.HasAny(a.key) || strings.HasPrefix(a.text, "http") && strings.Contains(a.text, "://") {
		return false
	}
	return pathWords.HasAny(a.key) || words.List("/ ~/ ./ ../ file://").Any(a.text, strings.HasPrefix)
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

// databaseTool checks the tools whose name alone says what they destroy.
func (c *check) databaseTool(verbs []string) rules.Result {
	var in struct {
		Filter map[string]json.RawMessage `json:"filter"`
	}
	unfiltered := json.Unmarshal(c.event.ToolInput, &in) == nil && len(in.Filter) == 0
	switch tool := c.event.Tool; {
	case words.List("drop delete reset").HasAny(verbs) && words.List("table database db schema collection project branch").HasAny(verbs) &&
		!words.List("row rows record records from").HasAny(verbs):
		return c.rules.Finding(rules.DBDrop, tool, tool+" would drop stored data")
	case words.List("truncate flushall flushdb").HasAny(verbs), words.List("delete update").HasAny(verbs) && slices.Contains(verbs, "many") && unfiltered:
		return c.rules.Finding(rules.DBAllRows, tool, tool+" would delete or overwrite every record")
	}
	return rules.Result{}
}
