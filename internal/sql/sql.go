// Package sql finds the statements in a database script that destroy data.
// It tokenizes, so comments and strings do not count.
package sql

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Dialect decides how comments and strings are written.
type Dialect uint8

const (
	Standard Dialect = iota // PostgreSQL, SQLite and most others
	MySQL
	Mongo // the JavaScript of mongosh
	Redis // one command to a line
)

// An Effect is what a statement does to stored data.
type Effect uint8

const (
	Harmless Effect = iota
	Drop            // removes a table, column, database or account
	AllRows         // deletes or overwrites every row
	Admin           // hands over or resets the whole server
)

// A Statement is one statement of a script.
type Statement struct {
	// Text is the statement on one line, with no comments and with its strings emptied.
	Text   string
	Effect Effect

	recreated []string // tables that must be created again for a DROP ... IF EXISTS to be harmless
}

// Parse returns the statements of src that destroy data, or with all set, every statement.
func Parse(src string, d Dialect, all bool) []Statement {
	if d == Redis {
		return redis(src, all)
	}
	s := script{all: all, begin: -1}
	if d == Mongo {
		split(src, d, func(stmt []token) { s.add(stmt, Statement{Effect: mongoEffect(stmt)}) })
	} else {
		split(src, d, s.statement)
	}
	return slices.DeleteFunc(s.found, func(st Statement) bool { return !all && st.Effect == Harmless })
}

type script struct {
	all     bool
	found   []Statement
	created []string // tables made by this script, which hold nothing of the user's
	begin   int      // len(found) at the open transaction's start, or -1
	inBody  bool     // between a trigger's BEGIN and END, which only defines statements
	nested  bool
}

func (s *script) add(stmt []token, st Statement) {
	if s.all || st.Effect != Harmless {
		st.Text = render(stmt)
		s.found = append(s.found, st)
	}
}

func keyword(stmt []token, i int) string {
	if i < 0 || i >= len(stmt) || stmt[i].kind != word {
		return ""
	}
	return strings.ToLower(stmt[i].text)
}

func index(stmt []token, s string) int {
	return slices.IndexFunc(stmt, func(t token) bool { return t.is(s) })
}

func (s *script) statement(stmt []token) {
	var st Statement
	switch first := keyword(stmt, 0); {
	case s.inBody:
		s.inBody = first != "end" || len(stmt) > 1 && stmt[1].kind == word
	case first == "create":
		s.create(stmt)
	case first == "do" && !s.nested:
		s.nested = true
		split(stmt[len(stmt)-1].text, Standard, s.statement)
		s.nested = false
	case first == "rollback" && index(stmt, "to") < 0 && s.begin >= 0:
		for i := s.begin; i < len(s.found); i++ {
			// MySQL commits DROP and TRUNCATE at once.
			if text := strings.ToLower(s.found[i].Text); s.found[i].Effect == AllRows && !strings.HasPrefix(text, "truncate") {
				s.found[i].Effect = Harmless
			}
		}
		s.begin = -1
	case first == "commit" || first == "end":
		s.begin = -1
	case (first == "begin" || first == "start") && len(stmt) <= 2:
		s.begin = len(s.found)
	default:
		if i := index(stmt, "then"); s.nested && i >= 0 {
			stmt = stmt[i+1:]
		} else if first == "begin" {
			stmt = stmt[1:]
		}
		st = s.judge(stmt)
	}
	s.add(stmt, st)
}

func (s *script) create(stmt []token) {
	const maxModifiers = 4 // CREATE OR REPLACE TEMPORARY TABLE
	i := index(stmt, "table")
	if i < 0 || i > maxModifiers {
		s.inBody = index(stmt, "begin") >= 0 && !stmt[len(stmt)-1].is("end")
		return
	}
	names := tables(stmt[i+1:])
	if keyword(stmt, i+1) != "if" {
		s.created = append(s.created, names...)
	}
	for j := range s.found {
		if st := &s.found[j]; st.recreated != nil {
			st.recreated = slices.DeleteFunc(st.recreated, func(name string) bool { return slices.Contains(names, name) })
			if len(st.recreated) == 0 {
				st.Effect = Harmless
			}
		}
	}
}

// tables reads a list of table names, in lower case and without the default schema.
func tables(stmt []token) []string {
	for words.List("if not exists only table from").Has(keyword(stmt, 0)) {
		stmt = stmt[1:]
	}
	var names []string
	for i := 0; i < len(stmt) && stmt[i].kind != mark; i += 2 {
		name := stmt[i].text
		for ; i+2 < len(stmt) && stmt[i+1].is("."); i += 2 {
			name += "." + stmt[i+2].text
		}
		names = append(names, strings.TrimPrefix(strings.ToLower(name), "public."))
		if i+1 < len(stmt) && !stmt[i+1].is(",") {
			break
		}
	}
	return names
}

// unlessOwn returns effect, unless the script itself made every one of the tables.
func (s *script) unlessOwn(names []string, effect Effect) Effect {
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(s.created, name) }) {
		return Harmless
	}
	return effect
}

func (s *script) judge(stmt []token) Statement {
	var st Statement
	switch second := keyword(stmt, 1); keyword(stmt, 0) {
	case "drop":
		if words.List("database schema keyspace owned tablespace user role").Has(second) {
			st.Effect = Drop
		} else if second == "table" {
			st.Effect = s.unlessOwn(tables(stmt[2:]), Drop)
			if keyword(stmt, 2) == "if" {
				st.recreated = tables(stmt[2:])
			}
		}
	case "truncate":
		st.Effect = s.unlessOwn(tables(stmt[1:]), AllRows)
	case "alter":
		if second == "table" && dropsColumn(stmt) {
			st.Effect = s.unlessOwn(tables(stmt[2:]), Drop)
		}
	case "delete", "update":
		st.Effect = s.rows(stmt)
	case "explain", "with":
		if stmt[0].is("explain") && index(stmt, "analyze") < 0 {
			break
		}
		for i := 1; i < len(stmt) && st.Effect == Harmless; i++ {
			if (stmt[i].is("delete") || stmt[i].is("update")) && !words.List("for do then on").Has(keyword(stmt, i-1)) {
				st.Effect = s.rows(stmt[i:])
			}
		}
	case "grant":
		if second == "all" && strings.Contains(render(stmt), "*.*") {
			st.Effect = Admin
		}
	case "reset":
		if second == "master" || second == "binary" {
			st.Effect = Admin
		}
	}
	return st
}

func dropsColumn(stmt []token) bool {
	const notData words.List = "constraint index key primary foreign check default not identity expression trigger"
	for i, t := range stmt {
		if t.is("drop") && !notData.Has(keyword(stmt, i+1)) {
			return true
		}
	}
	return false
}

// rows judges a DELETE or UPDATE, which ends with stmt or at an unmatched parenthesis.
func (s *script) rows(stmt []token) Effect {
	if index(stmt, "from") < 0 && index(stmt, "set") < 0 && len(stmt) != 2 {
		return Harmless
	}
	for i, depth := 0, 0; i < len(stmt) && depth >= 0; i++ {
		switch t := stmt[i]; {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && (t.is("limit") || t.is("join") || t.is("where") && !alwaysTrue(stmt[i+1:])):
			return Harmless
		}
	}
	return s.unlessOwn(tables(stmt[1:]), AllRows)
}

func alwaysTrue(cond []token) bool {
	if i := index(cond, "returning"); i >= 0 {
		cond = cond[:i]
	}
	return len(cond) == 1 && (cond[0].is("true") || cond[0].is("1")) || len(cond) == 3 && cond[1].is("=") && cond[0] == cond[2]
}

func mongoEffect(stmt []token) Effect {
	for i := 1; i+2 < len(stmt); i++ {
		if stmt[i].kind != word {
			continue
		}
		name, rest := stmt[i].text, stmt[i+1:]
		if stmt[i-1].is("{") && rest[0].is(":") && (name == "dropDatabase" || name == "drop") {
			return Drop // db.runCommand({dropDatabase: 1})
		}
		if !stmt[i-1].is(".") || !rest[0].is("(") {
			continue
		}
		unfiltered := rest[1].is(")") || len(rest) > 2 && rest[1].is("{") && rest[2].is("}")
		switch {
		case words.List("drop dropDatabase dropCollection dropAllUsers dropUser").Has(name):
			return Drop
		case unfiltered && words.List("deleteMany remove updateMany").Has(name):
			return AllRows
		}
	}
	return Harmless
}

func redis(src string, all bool) []Statement {
	var found []Statement
	for line := range strings.Lines(src) {
		fields := strings.Fields(strings.ToLower(line))
		if len(fields) == 0 {
			continue
		}
		st, rest := Statement{Text: strings.TrimSpace(line)}, strings.Join(fields[1:], " ")
		switch name := strings.Trim(fields[0], `";`); {
		case name == "flushall", name == "flushdb":
			st.Effect = AllRows
		case name == "eval" && (strings.Contains(rest, "flush") || strings.Contains(rest, "'del'") && strings.Contains(rest, "'keys'")):
			st.Effect = AllRows
		case name == "shutdown" && rest == "nosave", name == "debug" && (rest == "segfault" || rest == "crash"),
			name == "config" && words.List("dir dbfilename").HasAny(fields) && strings.HasPrefix(rest, "set "),
			(name == "replicaof" || name == "slaveof") && rest != "no one":
			st.Effect = Admin
		}
		if all || st.Effect != Harmless {
			found = append(found, st)
		}
	}
	return found
}
