package secret

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"guard/internal/words"
)

// A Setting is one variable, of an environment or of a .env.
type Setting struct{ Name, Value string }

const (
	// databaseSchemes start the URL of a database or a queue. A driver may follow: postgresql+asyncpg.
	databaseSchemes words.List = "postgres postgresql postgis pgsql mysql mysql2 mariadb mssql sqlserver oracle " +
		"cockroachdb clickhouse redis rediss valkey mongodb neo4j bolt amqp amqps nats ecto trilogy"
	// databaseWords start a word in the name of a database's password.
	databaseWords words.List = "db database pg postgres mysql mariadb mssql sql redis valkey mongo rabbit amqp " +
		"neo clickhouse datasource"
	passwordEndings words.List = "PASSWORD PASSWD PASS PWD"
)

// maxLocalLogins bounds the comparing of each with every setting. With more of them, all get placeholders.
const maxLocalLogins = 100

// A databaseURL is the part of a database's URL that says who logs in where.
type databaseURL struct{ password, host string }

// parseDatabaseURL fails for anything else, and for a URL whose parameters could name another host or secret.
func parseDatabaseURL(value string) (u databaseURL, ok bool) {
	scheme, rest, isURL := strings.Cut(strings.TrimPrefix(value, "jdbc:"), "://")
	scheme, _, _ = strings.Cut(scheme, "+")
	at := strings.LastIndexByte(rest, '@')
	if !isURL || !databaseSchemes.Has(scheme) || at < 0 || strings.ContainsAny(value, " \n") {
		return u, false
	}
	_, u.password, _ = strings.Cut(rest[:at], ":")
	u.host = rest[at+1:]
	if end := strings.IndexAny(u.host, "/?;"); end >= 0 {
		after := u.host[end:]
		if u.host = u.host[:end]; strings.Contains(strings.ToLower(after), "host") || Suspect(after) {
			return u, false
		}
	}
	return u, !strings.Contains(u.password, "://")
}

// isLoopback reports whether host, which may have a port, is this machine.
func isLoopback(host string) bool {
	const loopback words.List = "localhost 127.0.0.1 [::1] 0.0.0.0 host.docker.internal"
	if i := strings.LastIndexByte(host, ':'); i >= 0 && digit.all(host[i+1:]) && host != "::1" {
		host = host[:i]
	}
	return loopback.Has(strings.ToLower(host)) || host == "::1"
}

// passwordPrefix returns what stands before "PASSWORD" in the name of a database's password: "DB_", "PG".
func passwordPrefix(name string) (prefix string, ok bool) {
	ending, isPassword := passwordEndings.Find(strings.ToUpper(name), strings.HasSuffix)
	if !isPassword {
		return "", false
	}
	prefix = name[:len(name)-len(ending)]
	namesDatabase := func(word string) bool { return databaseWords.Any(word, strings.HasPrefix) }
	return prefix, slices.ContainsFunc(Words(prefix), namesDatabase)
}

// isStockLogin reports whether a setting is a database's password, and one that every tutorial uses.
func isStockLogin(name, value string) bool {
	if !Common(value) {
		return false
	}
	_, isDatabasePassword := passwordPrefix(name)
	return isDatabasePassword
}

// LocalLogins finds the logins to databases on this machine. Tests need those, and they open nothing elsewhere.
// It returns the names of the settings that hold one. They are still secret, so output is filtered for them.
//
// A URL counts if its host is loopback, or a container's name with a stock password. A password counts if
// such a URL has it, or if the setting beside it, as DB_HOST is to DB_PASSWORD, names loopback.
// Neither counts if the same password also stands in a setting that does not count.
func LocalLogins(settings []Setting) (names []string) {
	values := make(map[string]string, len(settings))
	for _, s := range settings {
		values[s.Name] = s.Value
	}
	value := func(name string) string { return values[name] }
	local := map[string]string{} // from a setting's name to its password
	for _, s := range settings {
		u, ok := parseDatabaseURL(expandReferences(value(s.Name), value))
		isContainer := ok && !strings.ContainsAny(u.host, ".[,") && Common(u.password)
		if ok && isLoopback(u.host) || isContainer {
			local[s.Name] = u.password
		}
	}
	inURLs := slices.Collect(maps.Values(local))
	for _, s := range settings {
		prefix, ok := passwordPrefix(s.Name)
		if !ok {
			continue
		}
		prefix = strings.TrimSuffix(prefix, "ROOT_")
		host := cmp.Or(value(prefix+"HOST"), value(prefix+"HOSTNAME"), value(prefix+"SERVER"))
		if Common(s.Value) || isLoopback(host) || host == "" && slices.Contains(inURLs, s.Value) {
			local[s.Name] = s.Value
		}
	}
	if len(local) > maxLocalLogins {
		return nil
	}
	for name, password := range local {
		isElsewhere := func(s Setting) bool {
			_, isLocal := local[s.Name]
			if isLocal { // A name may be assigned twice, and loaders disagree on which value counts.
				return s.Name == name && s.Value != value(name)
			}
			hasPassword := !Common(password) && strings.Contains(expandReferences(s.Value, value), password)
			return hasPassword && !Harmless(s.Name, s.Value) // POSTGRES_USER=app may equal the password.
		}
		if !HasToken(password) && !slices.ContainsFunc(settings, isElsewhere) {
			names = append(names, name)
		}
	}
	return names
}

// expandReferences replaces each ${NAME} and $NAME in text that has a value, as many loaders do.
func expandReferences(text string, value func(name string) string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return os.Expand(text, func(name string) string { return cmp.Or(value(name), "${"+name+"}") })
}
