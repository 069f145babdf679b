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
	// afterUser, if set, says that the value is a user's name, this character, and the password.
	afterUser string
}{
	{programs: "mysql mariadb mysqladmin mysqldump mariadb-dump 7z 7za rar unrar", options: "-p", attached: true},
	{programs: "mongo mongosh mongodump mongorestore sshpass cqlsh rabbitmqadmin login", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a"},
	{programs: "http https xh", options: "-a --auth", afterUser: ":"},
	{programs: "curl", options: "-u --user", afterUser: ":"},
	{programs: "lftp", options: "-u", afterUser: ","},
	{programs: "smbclient rpcclient", options: "-U --user", afterUser: "%"},
	{programs: "sqlcmd bcp zip unzip ipmitool mosquitto_pub mosquitto_sub", options: "-P"}, //nolint:misspell // a name
	{programs: "ldapsearch ldapadd ldapmodify", options: "-w"},
}

// These options say that a password has come earlier in the command.
const (
	sudoReadsPassword = " -S"
	plainTextOption   = " -AsPlainText" // of PowerShell's ConvertTo-SecureString
)

const commandPassword = "password in a command"

// optionAt returns the password after the option that follows the space at text[at], if it has the level least.
func optionAt(text string, at int, least Level) (Span, bool) {
	if strings.HasPrefix(text[at:], plainTextOption) {
		return wordBefore(text, at, least)
	}
	if strings.HasPrefix(text[at:], sudoReadsPassword) && strings.HasSuffix(text[:at], "sudo") {
		return echoedPassword(text, at, least)
	}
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
		s := Span{Start: c.at, End: end, Name: commandPassword}
		if row.afterUser != "" {
			user, password, hasUser := strings.Cut(text[c.at:end], row.afterUser)
			if hasUser && password == "" && opaque(user) { // a key in place of the user
				s.End--
			} else {
				s.Start = end - len(password)
			}
		}
		return s, s.Start < s.End && passwordLevel(text[s.Start:s.End]) >= least
	}
	return Span{}, false
}

// pipedPassword returns what is echoed into the program or option whose name ends at text[nameEnd],
// if that reads a password from its input.
func pipedPassword(text string, nameEnd int, least Level) (Span, bool) {
	if name := text[:nameEnd]; strings.HasSuffix(name, "--password-stdin") || strings.HasSuffix(name, "chpasswd") {
		return echoedPassword(text, nameEnd, least)
	}
	return Span{}, false
}

// echoedPassword returns the word that echo or printf pipes into the command that text[at] is in.
func echoedPassword(text string, at int, least Level) (Span, bool) {
	from := max(0, at-longestLink)
	pipe := from + strings.LastIndexAny(text[from:at], "|\n")
	if pipe < from || text[pipe] != '|' || !commandHas(text[:pipe], "echo printf") {
		return Span{}, false
	}
	return wordBefore(text, pipe, least)
}

// wordBefore returns the password in the last word before text[at], without its quotes or a user's name.
func wordBefore(text string, at int, least Level) (Span, bool) {
	from := max(0, at-longestName)
	word := strings.TrimRight(text[from:at], ` "'`)
	s := Span{Start: from + strings.LastIndexAny(word, " \n\"':") + 1, End: from + len(word), Name: commandPassword}
	return s, s.Start < s.End && passwordLevel(text[s.Start:s.End]) >= least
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
			if (end == len(before) || before[end] == ' ') && programs.Has(word) {
				return true
			}
			end -= len(word) - 1
		}
	}
	return false
}

// passwordLevel returns the level of a value that stands where a command or a function takes a password.
func passwordLevel(password string) Level {
	isPort := (digit | dot).all(strings.ReplaceAll(password, ":", "")) // as in docker run --name mongo -p 80:80
	switch {
	case password[0] == '-', isPort, isTemplate(password), Placeholder(password):
		return harmless
	case isIdentifier(password), isTechnicalName(password):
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
