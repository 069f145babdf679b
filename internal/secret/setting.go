package secret

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// This file recognises the ordinary settings that stand between the secrets of a .env.

const (
	// choiceWords end the name of a setting that picks one of a few things. They add to settingWord,
	// but unlike those they do not outweigh a secret word earlier in the name.
	choiceWords words.List = "module modules class app application mailer transport adapter engine queue cache disk " +
		"currency country theme color colour charset collation encoding encryption strategy policy platform " +
		"target service project namespace cluster network image repository repo branch tag release role plan tier " +
		"features suffix slug company brand description subject sender to topic index stack runtime template layout"
	// revisionWords end the name of a setting that holds a commit or a digest, which looks as random as a key.
	revisionWords words.List = "tag sha commit revision rev ref digest version release build"
	// limitWords, anywhere in a name, say that a number is a limit or a period: ACCESS_TOKEN_EXPIRES_IN.
	limitWords words.List = "expires expire expiry expiration ttl age max min timeout lifetime duration interval"
	// doubtfulWords are not enough to call a variable secret, but its value must not pass for a setting by its looks.
	doubtfulWords words.List = "phrase seed words login licence license code signature signing hmac pepper nonce " +
		"otp totp cert recovery backup answer unlock master admin sk hash access account card cvv ssn"
)

// isQuantity reports whether value is a small number with a unit or without: 7d, 1h30m, 512MB, 0.5, 100/min.
func isQuantity(value string) bool {
	const (
		longestNumber            = 6
		units         words.List = "ms s m h d w y sec min hr hrs day days hour hours minute minutes second seconds " +
			"week weeks b k g kb mb gb tb ki mi gi kib mib gib px %"
	)
	for rest := strings.ToLower(value); rest != ""; {
		number := (digit | dot).run(rest)
		rest = strings.TrimLeft(rest[len(number):], " /")
		unit := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz%"))]
		rest = rest[len(unit):]
		isLast := unit == "" && rest == ""
		if number == "" || len(number) > longestNumber || !isLast && !units.Has(unit) {
			return false
		}
	}
	return true
}

// isLimit reports whether a setting is a period or a limit, although its name speaks of a secret.
func isLimit(name, value string) bool { return isQuantity(value) && limitWords.HasAny(Words(name)) }

// isBuildName reports whether a setting names a build or a project with a value that may look generated:
// TAG=4f9c2a7e1b3d, COMPOSE_PROJECT_NAME=shop-4f9c2a7e1b3d. A placeholder there would be a believable wrong name.
func isBuildName(name, value string) bool {
	const longestHash = 64
	said := Words(name)
	if len(said) == 0 || slices.ContainsFunc(said, isSecretWord) {
		return false
	}
	last := said[len(said)-1]
	if !revisionWords.Has(last) && !words.List("name image namespace branch project prefix suffix").Has(last) {
		return false
	}
	for word := range alnum.words(value) {
		if isHash := hexadecimal.all(word) && len(word) <= longestHash; !isHash && !plain(word) {
			return false
		}
	}
	return !strings.ContainsAny(value, "=; \n") && !strings.Contains(value, "://")
}

// isSecretWord reports whether a word of a name casts any doubt on its value.
func isSecretWord(word string) bool { return doubtfulWords.Has(word) || claimOf("x_"+word) != noClaim }

// isChoice reports whether a setting, whose value is plain, picks something by name: CURRENCY=EUR, MAIL_MAILER=log.
func isChoice(name, value string) bool {
	const longestCode = 5 // too short for a password that anything accepts
	said := Words(name)
	if len(said) > 0 && choiceWords.Has(said[len(said)-1]) {
		return !slices.ContainsFunc(said, func(word string) bool { return claimOf("x_"+word) == strongClaim })
	}
	isCode := len(value) <= longestCode && (letter | dash | underscore).all(value)
	return !slices.ContainsFunc(said, isSecretWord) && (isCode || isQuantity(value))
}

// Ordinary reports whether nothing suggests that a setting is secret. It is laxer than [Harmless], which says no
// in doubt: it passes THEME_VARIANT=dark-blue, which a test needs as it is, but no value that could be a password.
func Ordinary(name, value string) bool {
	const longestPhrase = 3 // More words in a row, with nothing but dashes between them, make a passphrase.
	if Harmless(name, value) {
		return true
	}
	if slices.ContainsFunc(Words(name), isSecretWord) || claimed(name, value) || !plain(value) || Suspect(value) {
		return false
	}
	if strings.ContainsAny(value, "=;!#%^&\n") || strings.Contains(value, "://") {
		return false
	}
	for word := range alnum.words(value) {
		if !letter.all(word) && !isQuantity(word) && len(word) > len("utf8") {
			return false // hunter2
		}
	}
	return strings.Count(value, "-") < longestPhrase
}
