package sql

import (
	"strings"

	"guard/internal/words"
)

// judge works out the effect of one SQL statement. It leaves the result's Text empty.
func (s *script) judge(stmt tokens) Statement {
	var st Statement
	switch object := stmt.keyword(1); stmt.keyword(0) {
	case "drop":
		return s.judgeDrop(stmt)
	case "truncate":
		st.Effect = s.unlessCreated(tableNames(stmt[1:]), AllRows)
	case "alter":
		if object == "table" && dropsColumn(stmt) {
			st.Effect = s.unlessCreated(tableNames(stmt[2:]), Drop)
		}
	case "delete", "update":
		st.Effect = s.rowsEffect(stmt)
	case "with":
		st.Effect = s.innerEffect(stmt)
	case "explain":
		if stmt.has("analyze") { // Only then does the statement run.
			st.Effect = s.innerEffect(stmt)
		}
	case "grant":
		if object == "all" && strings.Contains(stmt.String(), "*.*") {
			st.Effect = Admin
		}
	case "reset":
		if object == "master" || object == "binary" { // MySQL deletes its binary logs.
			st.Effect = Admin
		}
	}
	return st
}

func (s *script) judgeDrop(stmt tokens) Statement {
	object := stmt.keyword(1)
	if words.List("database schema keyspace owned tablespace user role").Has(object) {
		return Statement{Effect: Drop}
	}
	if object != "table" {
		return Statement{}
	}
	tables := tableNames(stmt[2:])
	st := Statement{Effect: s.unlessCreated(tables, Drop)}
	if stmt.keyword(2) == "if" {
		st.toRecreate = tables
	}
	return st
}

// dropsColumn reports whether an ALTER TABLE drops something that holds data.
func dropsColumn(stmt tokens) bool {
	const notData words.List = "constraint index key primary foreign check default not identity expression trigger"
	for i, t := range stmt {
		if t.is("drop") && !notData.Has(stmt.keyword(i+1)) {
			return true
		}
	}
	return false
}

// innerEffect judges each DELETE and UPDATE within a statement.
func (s *script) innerEffect(stmt tokens) Effect {
	for i := 1; i < len(stmt); i++ {
		changesRows := stmt[i].is("delete") || stmt[i].is("update")
		// FOR UPDATE, DO UPDATE, THEN DELETE and ON DELETE are clauses, not statements.
		if !changesRows || words.List("for do then on").Has(stmt.keyword(i-1)) {
			continue
		}
		if effect := s.rowsEffect(stmt[i:]); effect != Harmless {
			return effect
		}
	}
	return Harmless
}

// rowsEffect judges a DELETE or UPDATE, which ends with stmt or at an unmatched parenthesis.
func (s *script) rowsEffect(stmt tokens) Effect {
	withoutFrom := len(stmt) == 2 // DELETE t, as SQL Server and Oracle allow
	if !stmt.has("from") && !stmt.has("set") && !withoutFrom {
		return Harmless
	}
	depth := 0
	for i := 0; i < len(stmt) && depth >= 0; i++ {
		switch t := stmt[i]; {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth > 0:
			// A subquery's conditions do not limit the statement.
		case t.is("limit"), t.is("join"), t.is("where") && !alwaysTrue(stmt[i+1:]):
			return Harmless
		}
	}
	return s.unlessCreated(tableNames(stmt[1:]), AllRows)
}

// alwaysTrue recognizes the conditions TRUE, 1 and X = X.
func alwaysTrue(cond tokens) bool {
	if end := cond.index("returning"); end >= 0 {
		cond = cond[:end]
	}
	switch len(cond) {
	case 1:
		return cond[0].is("true") || cond[0].is("1")
	case 3:
		return cond[1].is("=") && cond[0] == cond[2]
	}
	return false
}

// tableNames reads the list of tables at the start of stmt, in lower case and without the default schema.
func tableNames(stmt tokens) []string {
	for words.List("if not exists only table from").Has(stmt.keyword(0)) {
		stmt = stmt[1:]
	}
	var names []string
	for len(stmt) > 0 && stmt[0].kind != punctuation {
		name := stmt[0].text
		stmt = stmt[1:]
		for len(stmt) >= 2 && stmt[0].is(".") {
			name += "." + stmt[1].text
			stmt = stmt[2:]
		}
		names = append(names, strings.TrimPrefix(strings.ToLower(name), "public."))
		if !stmt.startsWith(",") {
			break
		}
		stmt = stmt[1:]
	}
	return names
}
