package secret

import (
	"strings"

	"guard/internal/words"
)

// passwordOptions take a password without saying so.
var passwordOptions = [...]struct {
	programs words.List // one of these words comes earlier in the command
	options  words.List
	attached bool // the password follows with no space, since after a lone -p comes the database
	login    bool // the value is USER:PASSWORD
}{
	{programs: "mysql mariadb mysqladmin mysqldump mariadb-dump", options: "-p", attached: true},
	{programs: "mongo mongosh mongodump mongorestore sshpass cqlsh rabbitmqadmin login", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a"},
	{programs: "http https xh", options: "-a --auth", login: true},
	{programs: "curl", options: "-u --user", login: true},
	{programs: "sqlcmd bcp", options: "-P"},
	{programs: "ldapsearch ldapadd ldapmodify", options: "-w"},
}

// optionAt returns the password after the option that follows the space at text[at], if it has the level least.
func optionAt(text string, at int, least Level) (Span, bool) {
	option := text[at+1 : at+3]
	if option == "--" {
		option = (letter | dash).run(text[at+1 : min(len(text), at+longestName)])
	}
	c := cursor{text: text[:min(len(text), at+longestLink)], at: at + 1 + len(option)}
	spaced := c.skipBlanks()
	quote := c.takeOpeningQuote()
	end := c.at + bareLength(c.text[c.at:], adjacent)
	if quote != "" {
		end = c.at + quotedLength(c.text[c.at:], quote)
	}
	if value := text[c.at:end]; least >= Likely && len(value) < shortestPhrase && !digit.occursIn(value) {
		return Span{}, false // as in -pthread, which a build prints on every line
	}
	for i := range passwordOptions {
		row := &passwordOptions[i]
		if !row.options.Has(option) || spaced && row.attached || !commandHas(text[:at], row.programs) {
			continue
		}
		s := Span{Start: c.at, End: end, Name: "password in a command"}
		user, password, hasUser := strings.Cut(text[c.at:end], ":")
		if row.login && hasUser && password == "" && opaque(user) { // a key in place of the user
			s.End--
		} else if row.login {
			s.Start = end - len(password)
		}
		return s, s.Start < s.End && optionLevel(text[s.Start:s.End]) >= least
	}
	return Span{}, false
}

// commandHas reports whether the command that before ends in has one of the programs among its words.
func commandHas(before string, programs words.List) bool {
	before = before[max(0, len(before)-longestLink):]
	for end := len(before); end > 0; end-- {
		switch b := before[end-1]; {
		case b == '\n' && !strings.HasSuffix(before[:end-1], `\`), b == '|':
			return false
		case nameClass.has(b):
			word := nameClass.runBack(before[:end])
			if programs.Has(word) && (end == len(before) || before[end] == ' ') {
				return true
			}
			end -= len(word) - 1
		}
	}
	return false
}

// optionLevel returns the level of a password that follows an option.
func optionLevel(password string) Level {
	isPort := (digit | dot).all(strings.ReplaceAll(password, ":", "")) // as in docker run --name mongo -p 80:80
	switch {
	case password[0] == '-', isPort, isTemplate(password), Placeholder(password):
		return harmless
	case isIdentifier(password):
		return Stated
	case opaque(password) && generated(password), scrambled(password):
		return Generated
	case looksChosen(password) && !handTyped(password):
		return Chosen
	}
	return Stated
}

// appendCompanion appends the secret key that follows the ID of an AWS key with no name of its own,
// as in the console's CSV file or a call with both as arguments.
func appendCompanion(spans []Span, text string, id Span) []Span {
	const length, widestGap = 40, 8
	if id.Name != "AWS access key" {
		return spans
	}
	start := len(text) - len(strings.TrimLeft(text[id.End:], ",: \t\r\n\"'"))
	key := (alnum | base64Sign).run(text[start:min(len(text), start+length+1)])
	if start-id.End > widestGap || len(key) != length || !opaque(key) || !generated(key) || isIdentifier(key) {
		return spans
	}
	return append(spans, Span{Start: start, End: start + length, Name: "AWS secret key"})
}
