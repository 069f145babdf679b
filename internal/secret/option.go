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
	{programs: "sqlcmd bcp mosquitto_pub mosquitto_sub", options: "-P"},
	{programs: "ldapsearch ldapadd ldapmodify", options: "-w"},
}

// optionAt returns the password after the option that follows the space at text[at], and its level.
func optionAt(text string, at int) (Span, Level) {
	start, end := optionPassword(text, at)
	if start == end {
		return Span{}, harmless
	}
	return Span{Start: start, End: end, Name: "password in a command"}, optionLevel(text[start:end])
}

// optionPassword returns the place of the password for [optionAt], which is empty if there is none.
func optionPassword(text string, at int) (start, end int) {
	option := text[at+1 : at+3]
	if option == "--" {
		option = (letter | dash).run(text[at+1 : min(len(text), at+longestName)])
	}
	for i := range passwordOptions {
		row := &passwordOptions[i]
		if !row.options.Has(option) {
			continue
		}
		c := cursor{text: text[:min(len(text), at+longestLink)], at: at + 1 + len(option)}
		if spaced := c.skipBlanks(); spaced && row.attached || !commandHas(text[:at], row.programs) {
			continue
		}
		if quote := c.takeOpeningQuote(); quote != "" {
			end = c.at + quotedLength(c.text[c.at:], quote)
		} else {
			end = c.at + bareLength(c.text[c.at:], adjacent)
		}
		user, password, hasUser := strings.Cut(text[c.at:end], ":")
		switch {
		case !row.login:
			return c.at, end
		case hasUser && password == "" && opaque(user): // a key in place of the user
			return c.at, end - 1
		default:
			return end - len(password), end
		}
	}
	return 0, 0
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
	switch {
	case password[0] == '-', isTemplate(password), Placeholder(password), (digit | dot).all(strings.ReplaceAll(password, ":", "")):
		return harmless // Another option, a variable, or a port as in docker run mongo -p 80:80.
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
