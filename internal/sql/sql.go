// Package sql finds the statements in a database script that destroy data.
// It tokenizes, so comments and strings do not count.
package sql

import (
	"slices"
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
	Harmless Effect = iota // destroys nothing, or only what the script itself made
	Drop                   // removes a table, column, database or account
	AllRows                // deletes or overwrites every row
	Admin                  // hands over or resets the whole server
)

// A Statement is one statement of a script.
type Statement struct {
	// Text is the statement on one line, with no comments and with its strings emptied.
	Text   string
	Effect Effect

	// toRecreate lists the tables of a DROP TABLE IF EXISTS that the script has not yet created again.
	toRecreate []string
}

// Parse returns the statements of src that destroy data, or with all set, every statement.
// It never fails: a statement that it does not understand is harmless.
func Parse(src string, d Dialect, all bool) []Statement {
	s := script{keepHarmless: all, transactionStart: noTransaction}
	switch d {
	case Redis:
		return parseRedis(src, all)
	case Mongo:
		split(src, d, func(stmt tokens) { s.add(stmt, Statement{Effect: mongoEffect(stmt)}) })
	default:
		split(src, d, s.statement)
	}
	// A later ROLLBACK or CREATE TABLE may have made a statement harmless.
	return slices.DeleteFunc(s.found, func(st Statement) bool { return !all && st.Effect == Harmless })
}
