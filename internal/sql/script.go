package sql

import (
	"slices"
	"strings"
)

// A script follows the statements in order, since an earlier or a later one can make another harmless.
type script struct {
	keepHarmless bool
	found        []Statement
	created      []string // tables made by this script, which hold nothing of the user's
	// transactionStart is the index in found at which the open transaction began, or noTransaction.
	transactionStart int
	inDefinition     bool // between the BEGIN and END of a trigger or routine, whose statements do not run now
	inDoBlock        bool // in the body of PostgreSQL's DO, whose statements do
}

const noTransaction = -1

func (s *script) add(stmt tokens, st Statement) {
	if s.keepHarmless || st.Effect != Harmless {
		st.Text = stmt.String()
		s.found = append(s.found, st)
	}
}

// statement takes the next statement, which is not empty.
func (s *script) statement(stmt tokens) {
	var st Statement
	switch first := stmt.keyword(0); {
	case s.inDefinition:
		endsInnerBlock := stmt.keyword(1) != "" // END IF, END LOOP
		s.inDefinition = first != "end" || endsInnerBlock
	case first == "create":
		s.create(stmt)
	case first == "do" && !s.inDoBlock:
		s.inDoBlock = true
		split(stmt.last().text, Standard, s.statement)
		s.inDoBlock = false
	case first == "rollback" && !stmt.has("to") && s.transactionStart != noTransaction:
		s.rollBack()
	case first == "commit" || first == "end":
		s.transactionStart = noTransaction
	case (first == "begin" || first == "start") && len(stmt) <= 2:
		s.transactionStart = len(s.found)
	default:
		stmt = s.withoutBlockStart(stmt)
		st = s.judge(stmt)
	}
	s.add(stmt, st)
}

// withoutBlockStart drops the BEGIN, or the IF ... THEN, that precedes the first statement of a block.
func (s *script) withoutBlockStart(stmt tokens) tokens {
	if then := stmt.index("then"); s.inDoBlock && then >= 0 {
		return stmt[then+1:]
	}
	if stmt.keyword(0) == "begin" {
		return stmt[1:]
	}
	return stmt
}

// rollBack makes the open transaction's deletes and updates harmless.
// A DROP or TRUNCATE still counts, because MySQL commits those at once.
func (s *script) rollBack() {
	for i := s.transactionStart; i < len(s.found); i++ {
		st := &s.found[i]
		if st.Effect == AllRows && !strings.HasPrefix(strings.ToLower(st.Text), "truncate") {
			st.Effect = Harmless
		}
	}
	s.transactionStart = noTransaction
}

// create notes the table that a CREATE statement makes, or the start of a trigger's or routine's body.
func (s *script) create(stmt tokens) {
	const maxWordsBeforeTable = 4 // CREATE OR REPLACE TEMPORARY TABLE
	at := stmt.index("table")
	if at < 0 || at > maxWordsBeforeTable {
		s.inDefinition = stmt.has("begin") && !stmt.last().is("end")
		return
	}
	names := tableNames(stmt[at+1:])
	if stmt.keyword(at+1) != "if" { // With IF NOT EXISTS, the table may be an old one.
		s.created = append(s.created, names...)
	}
	createdNow := func(name string) bool { return slices.Contains(names, name) }
	// DROP TABLE IF EXISTS, and then CREATE TABLE, is how a schema or a dump usually starts.
	for i := range s.found {
		drop := &s.found[i]
		if drop.toRecreate == nil {
			continue
		}
		drop.toRecreate = slices.DeleteFunc(drop.toRecreate, createdNow)
		if len(drop.toRecreate) == 0 {
			drop.Effect = Harmless
		}
	}
}

// unlessCreated returns effect, unless the script itself made every one of the tables.
func (s *script) unlessCreated(tables []string, effect Effect) Effect {
	existedBefore := func(name string) bool { return !slices.Contains(s.created, name) }
	if len(tables) == 0 || slices.ContainsFunc(tables, existedBefore) {
		return effect
	}
	return Harmless
}
