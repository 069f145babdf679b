package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/words"
)

// This file gives an assignment its level, by what its name claims and how its value looks.

const (
	shortestGenerated = 12
	shortestChosen    = 8
	// ValueOf starts the name of a span that is a secret for what it is assigned to.
	ValueOf = "value of "
)

// judge returns the secret in an assignment, and its level. It may return harmless for any level below least.
func (a *assignment) judge(text string, least Level) (Span, Level) {
	value := text[a.start:a.end]
	if value == "" || least >= Likely && !a.mayBeLikely(value) {
		return Span{}, harmless
	}
	s := Span{Start: a.start, End: a.end, Name: ValueOf + a.name[strings.LastIndexByte(a.name, '.')+1:]}
	word := a.firstWord(text)
	if publicToken(text, Span{Start: a.start, End: a.start + len(word)}) {
		return s, harmless
	}
	role := a.role(text)
	switch {
	case role != noRole && a.isGenerated(word, role):
		// What follows the word belongs to the secret, unless it closes a sentence or a bracket, or is further text.
		rest := value[len(word):]
		if strings.Contains(rest, " ") && !scrambled(value) || !a.quoted && strings.Trim(rest, ".)]}>") == "" {
			s.End = a.start + len(word)
		}
		s.Tail = s.End - a.start - len(word)
		if len(word) == longestValue { // Only so much was read, and the secret goes on.
			s.End += len((base64Std | nameClass).run(text[s.End:]))
		}
		return s, Generated
	case least >= Chosen && role >= secretRole && len(detectPlain(value, Likely)) > 0:
		return s, harmless // A finding goes by the secret inside, whose ID the user may have allowed.
	case role >= secretRole && a.isLiteral(text) && scrambled(value):
		return s, Generated
	case role >= secretRole && isUUID(value) && !handTyped(value) && a.isSet(text):
		return s, Chosen
	case (role == passwordRole || role == secretRole && hasEveryClass(value)) && a.isChosen(text):
		return s, Chosen
	case least >= Likely:
		return s, harmless
	}
	return s, a.lowLevel(value)
}

// mayBeLikely quickly rules out most of source code, in which a secret's name is followed by another name.
func (a *assignment) mayBeLikely(value string) bool {
	if a.isVariable() {
		return true
	}
	if len(value) < shortestChosen {
		return false
	}
	var seen class
	joints, other := 0, false
	for i := range len(value) {
		c := classes[value[i]]
		seen |= c
		other = other || c&(nameClass|base64Sign) == 0
		if c&(underscore|dot) != 0 {
			joints++
		}
	}
	if seen&digit != 0 {
		return true
	}
	isName := !other && joints >= 3
	return len(value) >= shortestGenerated && !isName && !wordy(value)
}

// isVariable reports whether the assignment is written as that of an environment variable: NAME=VALUE.
func (a *assignment) isVariable() bool {
	return a.link == equals && !a.spaced && (upper | digit | underscore).all(a.name)
}

// firstWord returns the start of the value that has only the characters of tokens and the usual ones of passwords.
// It returns "" if the word goes on as an expression does, and so is the name of a variable or a function.
func (a *assignment) firstWord(text string) string {
	// A word without quotes after a space, as in "a = b*c", is likely to be code, in which symbols are operators.
	likeCode := a.spaced && !a.quoted
	i := a.start
	for ; i < a.end; i++ {
		c := text[i]
		inToken := c != '=' && (base64Std | base64URL | dot | tilde).has(c)
		if !inToken && (likeCode || strings.IndexByte("!@#$%^*?", c) < 0) {
			break
		}
	}
	i = a.end - len(strings.TrimPrefix(strings.TrimPrefix(text[i:a.end], "="), "=")) // the padding of base64
	word := strings.TrimRight(text[a.start:i], ".")
	if i < len(text) {
		opensBracket := a.link != element && !strings.HasPrefix(text[i:], "</") && strings.IndexByte("([{:<", text[i]) >= 0
		endsOperand := likeCode && a.scheme == "" && strings.IndexByte(";,)", text[i]) >= 0
		if opensBracket || endsOperand && (len(word) < shortestPhrase || !opaque(word)) {
			return ""
		}
	}
	return word
}

// A role is what a name says about the kind of its value.
type role uint8

const (
	noRole       role = iota
	keyRole           // perhaps a secret, and perhaps the key of a map or a token of a parser
	secretRole        // a secret that a program makes
	passwordRole      // a secret that a person may have chosen
)

// role returns what the assignment's name says about its value.
func (a *assignment) role(text string) role {
	const (
		derived words.List = "hash digest checksum sum sha md fingerprint thumbprint arn uuid etag signature " +
			"hashed encrypted error pin"
		notSecret words.List = "public pub publishable next page pagination continuation sync idempotency " +
			"anon gpg pgp recv receive verifier hashed"
		// These make a key that of a map or a table. Words leaves "s" of S3.
		entries words.List = "part blob object row item entry record hash range map index node message " +
			"group resource file image asset doc document dedup lock job task issue build instrumentation " +
			"socket websocket lookup unique sheet spreadsheet s for"
		// These make a key or a token a secret.
		owners words.List = "api access auth secret private app application license master encryption signing " +
			"account server bot refresh admin service subscription consumer shared personal deploy"
	)
	parts := Words(a.name[strings.LastIndexByte(a.name, '.')+1:])
	if len(parts) == 0 || public(a.name) {
		return noRole
	}
	last := parts[len(parts)-1]
	if derived.Any(last, strings.HasSuffix) || notSecret.HasAny(parts) {
		return noRole
	}
	if last == "key" && len(parts) > 1 && entries.Has(parts[len(parts)-2]) {
		return noRole
	}
	// Of a.b.c only c is judged, unless it needs what comes before it, as in api.key and password.db.
	if len(parts) == 1 && (last == "key" || last == "value" || scopeWord(last)) {
		parts = Words(a.name)
	}
	if len(parts) == 1 && last == "key" { // In prose it is "API key".
		before := strings.TrimSuffix(text[max(0, a.nameAt-longestName):a.nameAt], " ")
		if owner := strings.ToLower(letter.runBack(before)); owners.Has(owner) {
			parts = []string{owner, last}
		}
	}
	name := strings.Join(parts, "_")
	switch {
	case name == "identified", name == "override_special" && a.link == paired:
		return passwordRole
	case name == "pwd" && a.link != adjacent && isNoDirectory(text[a.start:a.end]): // as in a connection string
		return passwordRole
	case name == "npm_auth_ident": // Yarn's USER:PASSWORD
		return passwordRole
	case name == "sig" && strings.Contains(text[max(0, a.start-Context/2):a.start], "sv=20"): // an Azure signed URL
		return secretRole
	case name == "secret_id" && isUUID(text[a.start:a.end]): // Vault's, where others mean the ID of a secret
		return secretRole
	case name == "bearer", a.scheme != "" && claimOf(name) == weakClaim:
		return secretRole
	case strings.HasSuffix(name, "auth") && !Name(name), last == "authorization", isSessionOrSalt(parts):
		return keyRole
	case !Name(name):
		return noRole
	}
	if len(parts) > 1 && (scopeWord(last) || everyday(last)) {
		last = parts[len(parts)-2]
	}
	switch {
	case passwordWord(last) && name != "pass" || name == "pass" && (a.isVariable() || a.quoted && a.link != adjacent):
		return passwordRole
	case last != "key" && last != "token" && strongEnding(last), oneSecret(last) && owners.HasAny(parts):
		return secretRole
	case last == "token" && !lower.occursIn(a.name), slices.Contains(parts, "secret"):
		return secretRole
	}
	return keyRole
}

// isNoDirectory reports whether the value of a PWD is a password, rather than the working directory.
func isNoDirectory(value string) bool {
	return digit.occursIn(value) && !strings.ContainsAny(value, `/\`)
}

// isSessionOrSalt reports whether the words of a name end in those of a session's cookie, or of a salt that is kept secret.
func isSessionOrSalt(parts []string) bool {
	last := parts[len(parts)-1]
	return last == "sessionid" || last == "pepper" || len(parts) > 1 && (last == "salt" || last == "session")
}

// isGenerated reports whether word, the start of the value, is a secret that a program made up.
func (a *assignment) isGenerated(word string, r role) bool {
	if len(word) < shortestGenerated || !generated(word) || isIdentifier(word) || isTechnicalName(word) {
		return false
	}
	if r == keyRole && isFingerprint(word) && lastWord(a.name) == "key" {
		return false
	}
	shortWord := len(word) < shortestPhrase && letter.all(word)
	if !a.quoted && (shortWord || isSelector(word)) {
		return false // a name in code
	}
	if (r == keyRole || !a.quoted && a.link != element && !a.isVariable() && len(word) >= shortestPhrase) && mostlyWords(word) {
		return false
	}
	// Most things that are called just "key" are keys of maps, and their values are abbreviations.
	const surelySecret words.List = "api secret token pass"
	if abbreviated(word) && !surelySecret.Any(strings.ToLower(a.name), strings.Contains) {
		return false
	}
	// Any two words may stand side by side, so there both the name and the value have to be beyond doubt.
	if a.link == adjacent || a.link == argument {
		isOption := strings.HasPrefix(a.name, "--")
		return (r >= secretRole || isOption) && hasOpaque(word) && !isSelector(word)
	}
	return a.scheme != "basic " || isLogin(word)
}

// isLiteral reports whether all of the value is text, and not an expression or a template.
func (a *assignment) isLiteral(text string) bool {
	value := text[a.start:a.end]
	if isTemplate(value) || isIdentifier(value) {
		return false
	}
	if a.quoted || a.link == element {
		isCode := a.link == argument && (strings.Contains(value, "=") || a.isInList(text) && isCodeName(value))
		return !isCode
	}
	endsLine := a.end == len(text) || text[a.end] == '\n' || text[a.end] == '\r'
	if !a.isSet(text) {
		return false
	}
	if strings.ContainsAny(value, "([{}])") {
		return endsLine && (a.isVariable() || !isCall(value))
	}
	if a.spaced && a.link != colon && (value[0] == '*' || value[0] == '&') && isCodeName(value[1:]) {
		return false // a pointer
	}
	if words.List("<= >= && ||").Any(value, strings.Contains) && isSelector(value) && !endsLine {
		return false // minified code
	}
	endsStatement := !endsLine && a.spaced && (text[a.end] == ',' || text[a.end] == ';')
	isName := (alnum | underscore | dot).all(value) && a.link == equals && !a.isVariable() && strings.ContainsAny(value, "._")
	return !endsStatement && !isName && !strings.Contains(value, "->")
}

// isSet reports whether the value is given to the name, and does not just follow it in a sentence.
func (a *assignment) isSet(text string) bool {
	return a.link != adjacent || a.quoted || strings.HasPrefix(a.name, "--") || a.isDirective(text)
}

// isInList reports whether a name and a value that are joined by a comma have further items beside them.
func (a *assignment) isInList(text string) bool {
	before := strings.TrimRight(text[max(0, a.nameAt-longestName):a.nameAt], " \t\r\n\"'`\\")
	return strings.HasSuffix(before, ",") || strings.HasPrefix(text[min(len(text), a.end+1):], ",")
}

// isDirective reports whether a name and a word without quotes are a line of a config file or a command,
// rather than a piece of C or of a sentence.
func (a *assignment) isDirective(text string) bool {
	rest := strings.TrimPrefix(text[a.end:], ";")
	if rest != "" && rest[0] != '\n' && rest[0] != '\r' {
		return false
	}
	isOperand := a.nameAt > 0 && strings.IndexByte("$=/", text[a.nameAt-1]) >= 0
	value := strings.TrimPrefix(text[a.start:a.end], "%")
	prefix, _, hasPrefix := strings.Cut(value, "_")
	hasPrefix = hasPrefix && len(prefix) > 1 && ((upper | digit).all(prefix) || lower.all(prefix))
	isSymbol := hasPrefix && nameClass.all(strings.ReplaceAll(value, ",", ""))
	return !isOperand && !isSymbol && !strings.Contains(value, "&lt;/") // The last is markup inside a feed.
}

// isCall reports whether the brackets in value are where code has them: one closes at its end, or one has just opened.
func isCall(value string) bool {
	callee, _, _ := strings.Cut(value, "(")
	isMethod := len(callee) >= shortestChosen && nameClass.all(callee) && isSelector(callee)
	if isMethod && strings.HasSuffix(value, ")") {
		return true // Its arguments may have operators, as in f(*args).
	}
	if strings.ContainsAny(value, "#@%^&*?!") && familiarity(value) < 0.4 {
		return false
	}
	return strings.IndexByte("([{}])", value[len(value)-1]) >= 0 ||
		strings.Contains(value, ").") || strings.Contains(value, "].")
}

// isChosen reports whether the value of a password is one that a person uses, rather than a sample or a name in code.
func (a *assignment) isChosen(text string) bool {
	value := text[a.start:a.end]
	if !a.isLiteral(text) || Common(value) || handTyped(value) || value[0] == '$' {
		return false
	}
	if isTechnicalName(value) || isDescription(value) || strings.HasPrefix(value, "--") {
		return false
	}
	if a.isVariable() {
		return isChosenVariable(value)
	}
	// Only a string that is plainly assigned may be words with the signs of paths, records and expressions.
	isAssignedString := a.quoted && a.link != argument && a.link != adjacent || a.link == element
	if !isAssignedString && strings.ContainsAny(value, "/:=<>|,") && familiarity(value) >= 0.3 {
		return false
	}
	mayBeName := a.link == argument || !a.quoted && a.link == equals && a.spaced
	inCode := mayBeName && (lower | digit).all(value)
	return !inCode && looksChosen(value) && (a.link != adjacent || a.quoted || !plain(value) || !nameClass.all(value))
}

// isChosenVariable reports whether the value in PASSWORD=VALUE is a password. There even plain words count.
func isChosenVariable(value string) bool {
	const shortest = 6
	// Programs print these in place of a value.
	const states words.List = "undefined missing hidden masked required optional string unknown"
	if len(value) < shortest || states.Has(strings.ToLower(value)) || strings.Contains(value, "<") {
		return false
	}
	if strings.Contains(value, " ") {
		isPhrase := strings.Count(value, " ") >= 2 && (lower | digit | space).all(value)
		return isPhrase && !hasFiller(value)
	}
	return digit.occursIn(value) || !hasFiller(value) && !(upper|underscore).all(value)
}

// looksChosen reports whether value has the mix of characters that rules for passwords ask for.
func looksChosen(value string) bool {
	const longest = 64
	if len(value) < shortestChosen || len(value) > longest || hasFiller(value) || strings.ContainsAny(value, " \\") {
		return false
	}
	if hasOnlyEntityDigits(value) || value[0] == '`' && value[len(value)-1] == '`' { // The second is a name in SQL.
		return false
	}
	if lower.all(value) { // such as Google's passwords for apps
		return len(value) >= 16 && familiarity(value) < 0.5
	}
	return letter.occursIn(value) && digit.occursIn(value) && isMostlyASCII(value)
}

// isMostlyASCII reports whether s is printable, and has at most two letters such as ü. A translation has more.
func isMostlyASCII(s string) bool {
	return !strings.ContainsFunc(s, unicode.IsControl) && utf8.ValidString(s) && len(s)-utf8.RuneCountInString(s) <= 2
}

// hasEveryClass reports whether value has capitals, small letters, digits and a sign that no name has.
func hasEveryClass(value string) bool {
	return upper.occursIn(value) && lower.occursIn(value) && digit.occursIn(value) && strings.ContainsAny(value, "!#")
}

// hasFiller reports whether value has a word that people put into sample passwords.
func hasFiller(value string) bool {
	const fillers words.List = "pass p@ss p4ss pa55 pa$$ ssword ssw0rd pwd secret s3cr test fake mock foo 1234 abc123 " +
		"wrong invalid change"
	return fillers.Any(strings.ToLower(value), strings.Contains)
}

// lowLevel returns the level of a value that does not look like a secret, and is one only by its name.
func (a *assignment) lowLevel(value string) Level {
	if flag(value) || Placeholder(value) || filePath(value) || strings.EqualFold(value, a.name) {
		return harmless
	}
	if a.link == adjacent {
		isOption := strings.HasPrefix(a.name, "--") && value[0] != '-' && !isTemplate(value)
		last := lastWord(a.name)
		if isOption && passwordWord(last) || (isOption && strongEnding(last) && alphanumeric(value)) {
			return Stated
		}
		return harmless
	}
	isNested := !a.quoted && (value[0] == '{' || value[0] == '[') // It is judged by the names inside it.
	if a.link == argument || isNested || !claimed(a.name, value) {
		return harmless
	}
	isProse := a.link != equals && !a.quoted && a.scheme == "" && !digit.occursIn(value)
	isAboutSecret := !oneSecret(lastWord(a.name)) && !digit.occursIn(value) // as in --secrets=on-demand
	if isProse || isAboutSecret || isTemplate(value) {
		return Possible
	}
	return Stated
}

// lastWord returns the last of the [Words] of name, or "".
func lastWord(name string) string {
	parts := Words(name)
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

// isTemplate reports whether value has a part that is filled in later, or is a pattern.
func isTemplate(value string) bool {
	const patterns words.List = "*** ... [^ a-z 0-9]"
	if len(value) < 40 && patterns.Any(value, strings.Contains) {
		return true
	}
	for _, b := range [...]struct{ open, close string }{
		{open: "${", close: "}"}, {open: "#{", close: "}"}, {open: "{{", close: "}}"},
		{open: "$(", close: ")"}, {open: "%(", close: ")"}, {open: "%{", close: "}"},
		{open: "<%", close: "%>"},
	} {
		// A value without quotes ends at a space, which may come before the closing bracket.
		before, inner, opens := strings.Cut(value, b.open)
		inner, _, closes := strings.Cut(inner, b.close)
		if opens && (before == "" || closes && (wordy(inner) || !scrambled(value))) {
			return true
		}
	}
	const wrappers = "<>{}[]()%%"
	for i := 0; i < len(wrappers); i += 2 {
		if value[0] == wrappers[i] && value[len(value)-1] == wrappers[i+1] {
			return true
		}
	}
	if name := strings.Trim(value, "@"); value[0] == '@' && value[len(value)-1] == '@' { // as Autoconf and Maven write
		return (letter | underscore | dot).all(name)
	}
	if value[0] == '%' && len(value) > 1 && lower.all(value[1:]) && hasFiller(value) { // such as %pass
		return true
	}
	return value[0] == '$' && nameClass.all(value[1:]) && !opaque(value)
}

// isLogin reports whether value is USER:PASSWORD in base64, with a password that is in no tutorial.
func isLogin(value string) bool {
	login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	user, password, ok := strings.Cut(string(login), ":")
	if err != nil || !ok || !utf8.Valid(login) {
		return false
	}
	return !Common(password) || generated(user)
}

func isUUID(value string) bool {
	return len(value) == 36 && strings.Count(value, "-") == 4 && (hexadecimal | dash).all(strings.ToLower(value))
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// isIdentifier reports whether value names something, as a hash, a UUID, a path or a public key does.
func isIdentifier(value string) bool {
	const publicStarts words.List = "sha1- sha256- sha384- sha512- sha256: pk_ pk. phc_ sb_publishable_ ssh- 0x " +
		"./ ../ ~/ // arn: http:// https:// ENC[ ENC( --- " +
		"MIIBIjANBgkqhkiG MIICIjANBgkqhkiG MIGfMA0GCSqGSIb3 MFkwEwYHKoZIzj0C " + // public keys in DER
		"AAAAC3NzaC1lZDI1NTE5 AAAAE2VjZHNhLXNoYTIt AAAAB3NzaC1yc2E " + // those of SSH
		"xpub6 ypub6 zpub6 tpubD" // and those of a wallet
	if publicStarts.Any(value, strings.HasPrefix) || filePath(value) {
		return true
	}
	if isUUID(value) || isPasswordHash(value) || isVersion(value) || isRecord(value) || isConstant(value) ||
		isDeclaration(value) {
		return true
	}
	// A variable, or a password's hash such as $2b$12$..., but not any password that starts with the sign.
	isOther := func(r rune) bool { return r != '$' && r != ',' && (r > '~' || !(base64Std | nameClass).has(byte(r))) }
	if strings.HasPrefix(value, "$") && !strings.ContainsFunc(value, isOther) {
		return true
	}
	return HasStandIn(value) || vendorExamples.Any(value, strings.Contains)
}

// isSelector reports whether value may be code such as pkg.Name or a+b.
func isSelector(value string) bool {
	if !strings.Contains(value, ".") {
		return false
	}
	for word := range alnum.words(value) {
		if len(word) >= shortestPhrase && !wordy(word) {
			return false
		}
	}
	return true
}
