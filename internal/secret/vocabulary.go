package secret

import (
	"slices"
	"strings"
)

// This file has every word that says, in a name, that something is or is not a secret.
// The tables are switch statements, which cost nothing at start-up.

// A meaning is what one word of a name says.
type meaning struct {
	first claim // its claim as the first word of a variable's name
	later claim // its claim after another word: PWD is a directory, and DB_PWD a password
	file  bool  // a data file that is named for it may hold secrets
}

// meaningOf returns the meaning of a word in lower case. A new word may need a row in stems too.
func meaningOf(word string) meaning {
	switch word {
	case "password", "token", "secret", "secrets", "apikey", "accesskey", "privatekey",
		"credential", "credentials", "creds":
		return meaning{first: strongClaim, later: strongClaim, file: true}
	case "secretkey", "pass", "passwd", "passwort", "passphrase", "passcode", "sshpass", "pin", "mnemonic",
		"requirepass", "masterauth", "storepass", "keypass", "psk", "authkey", "appkey", "masterkey", "presharedkey":
		return meaning{first: strongClaim, later: strongClaim}
	case "key", "keys":
		return meaning{first: weakClaim, later: strongClaim, file: true}
	case "pwd", "pw", "pat":
		return meaning{later: strongClaim}
	case "tokens":
		return meaning{first: weakClaim, later: weakClaim, file: true}
	case "auth", "authorization", "bearer", "session", "cookie", "salt", "dsn", "private", "pepper":
		return meaning{first: weakClaim, later: weakClaim}
	case "passwords", "apikeys", "accesskeys", "privatekeys", "privkey", "privkeys", "keyfile", "keyfiles", "cred":
		return meaning{file: true}
	}
	return meaning{}
}

// strongEndings make a strong claim even at the end of a longer word, as in PGPASSWORD.
var strongEndings = [...]string{"password", "token", "secret", "apikey", "accesskey", "secretkey", "privatekey"}

// strongEnding reports whether word ends in one of strongEndings.
func strongEnding(word string) bool {
	return slices.ContainsFunc(strongEndings[:], func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// stems are parts of the words above, of at least three bytes. The detector looks only at names that have one.
var stems = [...]struct {
	text  string
	file  bool // some word that has this stem has meaning.file
	whole bool // no letter follows it: "pat" but not "path"
}{
	{text: "key", file: true},
	{text: "token", file: true},
	{text: "secret", file: true},
	{text: "pass", file: true},
	{text: "cred", file: true},
	{text: "auth"},
	{text: "pwd"},
	{text: "_pw", whole: true},
	{text: "pw="},
	{text: "pw:"},
	{text: "pw "},
	{text: "pat", whole: true},
	{text: "pin", whole: true},
	{text: "psk", whole: true},
	{text: "dsn", whole: true},
	{text: "sig", whole: true},
	{text: "salt"},
	{text: "pepper"},
	{text: "bearer"},
	{text: "cookie"},
	{text: "session"},
	{text: "mnemonic"},
	{text: "identified"},       // SQL's IDENTIFIED BY
	{text: "override_special"}, // what comes before the result of Terraform's random_password
	// The names of functions that take a password have these; see call.go. "con" and "log" would be too common.
	{text: "nnect"},
	{text: "ogin", whole: true},
	{text: "pdo", whole: true},
	{text: "jwt"},
	{text: "hmac"},
}

// wordClaim returns the claim that a word makes after the previous one, which is "" for the first word of a name.
func wordClaim(previous, word string) claim {
	switch {
	case strongEnding(word), gluedPassword(word):
		return strongClaim
	case previous == "":
		return meaningOf(word).first
	case (word == "key" || word == "keys") && lookupKey(previous), word == "pass" && countsPasses(previous):
		return noClaim
	}
	return meaningOf(word).later
}

// FileWord reports whether a data file may hold secrets if its name has this word, as [Words] returns it.
func FileWord(word string) bool { return meaningOf(word).file }

// MayHaveFileWord is a quick test of a name in lower case. If it fails, no word of the name is a [FileWord].
func MayHaveFileWord(name string) bool {
	for i := range stems {
		if stems[i].file && strings.Contains(name, stems[i].text) {
			return true
		}
	}
	return false
}

// passwordWord reports whether word names something that a person may have chosen.
func passwordWord(word string) bool {
	switch word {
	case "pass", "pwd", "pw", "passwort", "passphrase", "sshpass", "requirepass", "masterauth", "storepass", "keypass",
		"psk":
		return true
	}
	return strings.HasSuffix(word, "password") || strings.HasSuffix(word, "passwd") || gluedPassword(word)
}

// gluedPassword reports whether word is the owner of a password and an abbreviation, as DBPASS and bindpw are.
func gluedPassword(word string) bool {
	for _, ending := range [...]string{"pass", "pwd", "pw"} {
		switch owner, ok := strings.CutSuffix(word, ending); owner {
		case "db", "sql", "mysql", "pg", "redis", "mongo", "mail", "smtp", "imap", "ftp", "ldap", "bind", "wifi", "vpn",
			"admin", "root", "user", "login", "auth":
			if ok {
				return true
			}
		}
	}
	return false
}

// countsPasses reports whether word, before "pass", makes that no password:
// a run over some data, as in FIRST_PASS, or where nginx sends a request, as in fastcgi_pass.
func countsPasses(word string) bool {
	switch word {
	case "first", "second", "last", "next", "single", "multi", "two", "render", "compute", "low", "high", "band",
		"fastcgi", "uwsgi", "scgi":
		return true
	}
	return false
}

// oneSecret reports whether word names a single secret. SECRETS_ROOT, in contrast, is where some are kept.
func oneSecret(word string) bool {
	return passwordWord(word) || word == "key" || strongEnding(word)
}

// neverPublic reports whether word names something that no service means to be shipped to a browser.
func neverPublic(word string) bool {
	return passwordWord(word) || strings.Contains(word, "secret") || strings.HasPrefix(word, "private") ||
		word == "admin" || word == "master" || word == "role" // as in SUPABASE_SERVICE_ROLE_KEY
}

// scopeWord reports whether word, after that of a secret, says which one it is.
func scopeWord(word string) bool {
	switch word {
	case "db", "database", "root", "user", "stage", "registry", "email":
		return true
	}
	return false
}

// lookupKey reports whether word, before "key", names a key that is no secret, as in CACHE_KEY.
func lookupKey(word string) bool {
	switch word {
	case "public", "pub", "publishable", "cache", "sort", "primary", "foreign", "partition",
		"config", "routing", "idempotency", "project", "site", "hot", "meta", "prefix", "default":
		return true
	}
	return false
}

// settingWord reports whether a name that ends in word holds a setting, as TOKEN_TTL does.
func settingWord(word string) bool {
	switch word {
	case "file", "path", "dir", "directory", "home", "root", "sock", "socket",
		"url", "uri", "endpoint", "host", "hostname", "hosts", "port", "domain",
		"origin", "origins", "address", "addr",
		"id", "name", "user", "username", "email", "from", "title", "label",
		"bucket", "database", "db", "schema", "table",
		"env", "environment", "mode", "level", "type", "format",
		"driver", "provider", "backend", "connection", "channel",
		"region", "zone", "stage", "profile", "model", "version",
		"locale", "lang", "language", "tz", "timezone",
		"ttl", "timeout", "expiry", "expires", "expiration", "lifetime", "interval",
		"seconds", "minutes", "hours", "days", "ms",
		"rate", "ratio", "percent", "threshold",
		"length", "size", "limit", "count", "rounds", "enabled", "disabled", "required", "debug",
		"algorithm", "method", "scheme", "protocol", "header", "prefix", "issuer", "audience", "scope", "scopes",
		"helper", "store", "command", "cmd", "options", "opts", "flags", "registry":
		return true
	}
	return false
}
