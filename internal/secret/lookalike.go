package secret

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// This file recognises values that mix letters and digits as a password does, and are something else.

// technicalTerms are words of programmers' that have a digit in them.
const technicalTerms words.List = "sha1 sha2 sha3 sha224 sha256 sha384 sha512 md4 md5 crc32 aes128 aes192 aes256 " +
	"pbkdf2 argon2 argon2i argon2id pkcs1 pkcs5 pkcs7 pkcs8 pkcs11 pkcs12 x509 ed25519 x25519 rsa2048 rsa4096 " +
	"hs256 hs512 rs256 rs512 es256 p256 p384 128 256 384 512 base32 base64 b64 utf8 utf16 utf8mb4 latin1 " +
	"int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 ipv4 ipv6 http2 oauth1 oauth2 saml2 " +
	"ssh2 wpa2 wpa3 krb5 pop3 fido2 win32 i18n l10n k8s s3 ec2 v1 v2 v3 v4"

// isTechnicalName reports whether every digit in a name is part of a term, as in scram-sha-256 and Uint8Array.
func isTechnicalName(value string) bool {
	if !(nameClass | base64Sign).all(value) {
		return false
	}
	longest, start := 0, 0
	for i := 1; i <= len(value); i++ {
		if i < len(value) && !endsTerm(value[i-1], value[i]) {
			continue
		}
		word := strings.ToLower(strings.Trim(value[start:i], "-_.+/="))
		start = i
		if !digit.occursIn(word) {
			continue
		}
		if !technicalTerms.Has(word) {
			return false
		}
		longest = max(longest, len(word))
	}
	// A random string may have a short term by chance.
	return longest >= len("sha1") || longest > 0 && familiarity(value) > 0.4
}

// endsTerm reports whether a word of a name ends between two of its characters.
func endsTerm(before, next byte) bool {
	return !alnum.has(next) || upper.has(next) && (lower|digit).has(before)
}

// isCodeName reports whether value reads like a name of several words in a program, such as ssh2_auth_file.
func isCodeName(value string) bool {
	name := strings.ReplaceAll(value, "#", ".")
	if !nameClass.all(name) || familiarity(name) < 0.45 {
		return false
	}
	for i := 1; i < len(name)-1; i++ {
		if endsTerm(name[i-1], name[i]) && letter.has(name[i+1]) {
			return true
		}
	}
	return false
}

// isDescription reports whether value only says what belongs in its place, as user:password and AuthToken do.
func isDescription(value string) bool {
	const (
		subjects words.List = "password pass passwd pwd secret token key replace change"
		others   words.List = "user username name login account auth api access app db database " +
			"your my the a some here goes me this with random string value x"
	)
	if !(letter | dash | underscore).all(strings.ReplaceAll(value, ":", "")) {
		return false
	}
	parts := Words(value)
	isUnknown := func(part string) bool { return !subjects.Has(part) && !others.Has(part) }
	return len(parts) > 1 && subjects.HasAny(parts) && !slices.ContainsFunc(parts, isUnknown)
}

// hasOnlyEntityDigits reports whether the digits of value all spell letters in HTML, as in the translation Parol&#259;.
func hasOnlyEntityDigits(value string) bool {
	entities := strings.Split(value, "&#")
	for _, entity := range entities[1:] {
		number := digit.run(entity)
		if rest, ok := strings.CutPrefix(entity[len(number):], ";"); !ok || number == "" || digit.occursIn(rest) {
			return false
		}
	}
	return len(entities) > 1 && !digit.occursIn(entities[0])
}

// isDeclaration reports whether value says what kind of thing a password is: the type of a column, as in varchar(50),
// or the rules for a form's field, as in required|string|min:8.
func isDeclaration(value string) bool {
	const types, rules words.List = "char varchar nvarchar varchar2 binary varbinary", "required nullable sometimes string"
	name, size, isSized := strings.Cut(strings.ToLower(value), "(")
	rule, _, hasMore := strings.Cut(value, "|")
	return isSized && types.Has(name) && digit.all(strings.TrimSuffix(size, ")")) || hasMore && rules.Has(rule)
}

// isVersion reports whether value is a version or a range of them, such as ^1.7.0-rc1 or Debian's 1:4.13+dfsg1.
func isVersion(value string) bool {
	const longest = 28
	value = strings.TrimLeft(value, "^~v=<>")
	if epoch, rest, ok := strings.Cut(value, ":"); ok && (digit.all(epoch) || epoch == "npm" || epoch == "workspace") {
		value = strings.TrimLeft(rest, "^~")
	}
	major := digit.run(value)
	minor, hasDot := strings.CutPrefix(value[len(major):], ".")
	if major == "" || !hasDot || digit.run(minor) == "" {
		return false
	}
	// Some tokens start with a version of their own.
	return len(minor) <= longest && (lower | digit | dot | dash | base64Sign | tilde).all(minor)
}

// isRecord reports whether value is three or more fields between colons, as a URN, an IPv6 address or a salted hash is.
// A field that looks generated may be a key, unless the first one names a hash.
func isRecord(value string) bool {
	if strings.Count(value, ":") < 2 || !(nameClass | base64Sign | percent).all(strings.ReplaceAll(value, ":", "")) {
		return false
	}
	first, _, _ := strings.Cut(strings.ToLower(value), ":")
	return !hasOpaque(value) || words.List("hmacsha sha1 sha2 sha512 pbkdf2 scrypt md5").Any(first, strings.HasPrefix)
}

// isConstant reports whether value is written like a constant of three or more words, as KEY_MGMT_802_1X is.
func isConstant(value string) bool {
	return strings.Count(value, "_") >= 2 && (upper | digit | underscore).all(value) && plain(value)
}

// isPasswordHash reports whether value starts with the name of a hash, as LDAP, Spring Security and Django
// write them.
func isPasswordHash(value string) bool {
	const schemes words.List = "sha ssha md smd crypt bcrypt scrypt pbkdf argon ldap"
	const shortest = len("md5$$") + 32
	rest, isBraced := strings.CutPrefix(value, "{")
	hasFields := isBraced && strings.Contains(rest, "}") || strings.Count(rest, "$") >= 2 && len(rest) >= shortest
	return hasFields && schemes.Has(strings.ToLower(letter.run(rest)))
}

// isFingerprint reports whether value is written as GnuPG writes the fingerprint of a key.
func isFingerprint(value string) bool {
	return len(value) == 40 && !lower.occursIn(value) && hexadecimal.all(strings.ToLower(value))
}
