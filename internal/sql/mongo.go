package sql

import "guard/internal/words"

// mongoEffect judges one JavaScript statement of mongosh by the methods that it calls.
func mongoEffect(stmt tokens) Effect {
	for i := 1; i+2 < len(stmt); i++ {
		if stmt[i].kind != word {
			continue
		}
		name, rest := stmt[i].text, stmt[i+1:]
		isFirstKey := stmt[i-1].is("{") && rest.startsWith(":")
		isMethod := stmt[i-1].is(".") && rest.startsWith("(")
		unfiltered := rest.startsWith("(", ")") || rest.startsWith("(", "{", "}")
		switch {
		case isFirstKey && words.List("drop dropDatabase").Has(name): // db.runCommand({dropDatabase: 1})
			return Drop
		case isMethod && words.List("drop dropDatabase dropCollection dropAllUsers dropUser").Has(name):
			return Drop
		case isMethod && unfiltered && words.List("deleteMany remove updateMany").Has(name):
			return AllRows
		}
	}
	return Harmless
}
