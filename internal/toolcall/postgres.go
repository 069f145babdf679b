package toolcall

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os/user"
	"runtime"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// checkPostgresArgs refuses the connection settings that send a server's password to another address,
// read it from another file, or load a library. See "Parameter Key Words" in libpq's manual.
func checkPostgresArgs(args []string) error {
	const risky words.List = "hostaddr passfile servicefile sslkey"
	for _, arg := range args {
		if decoded, err := url.PathUnescape(arg); err == nil {
			arg = decoded
		}
		if key, ok := risky.Find(arg, strings.Contains); ok {
			return fmt.Errorf("it was given %s", key)
		}
	}
	return nil
}

// psqlSwitches are the long flags of psql that take no value.
const psqlSwitches words.List = "--list --version --no-psqlrc --single-transaction --help --echo-all --echo-errors " +
	"--echo-queries --echo-hidden --no-readline --quiet --single-step --single-line --no-align --csv --html " +
	"--tuples-only --expanded --field-separator-zero --record-separator-zero --no-password --password"

// psqlHandover finds the one password that libpq would use for a call, and hands it over as part of a service.
// A password file will not do, because libpq accepts no pipe for that.
func (v Vetter) psqlHandover(args []string, getenv func(string) string, courier Courier) (*Handover, error) {
	f := shell.Syntax{Values: programs.PsqlValues, Long: psqlSwitches}.Parse(shell.Literals(args))
	// psql must not start a program before it has connected, because the pipe still holds the password then.
	if f.Has("-? --help -V --version") {
		return nil, nil
	}
	if slices.ContainsFunc(f.Values("-o --output"), func(w shell.Word) bool { return strings.HasPrefix(w.Text, "|") }) {
		return nil, errors.New("its -o starts a program")
	}
	given, err := psqlSettings(f)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(given["service"], getenv("PGSERVICE"))
	service := readService(cmp.Or(getenv("PGSERVICEFILE"), v.Policy.Home+"/.pg_service.conf"), name)
	if name != "" && service == nil {
		return nil, nil
	}
	inherited := settings{
		"host": getenv("PGHOST"), "port": getenv("PGPORT"), "user": getenv("PGUSER"), "dbname": getenv("PGDATABASE"),
	}
	target := targetOf(given, service, inherited)
	password := service["password"]
	if own := targetOf(service); own.host != target.host || own.port != target.port {
		password = "" // The call has pointed the service at another server.
	}
	if password == "" && given["password"] == "" && getenv("PGPASSWORD") == "" {
		content, _ := fsys.Read(cmp.Or(getenv("PGPASSFILE"), v.Policy.Home+"/.pgpass"))
		password = target.passwordIn(content)
	}
	if password == "" && service == nil {
		return nil, nil
	}

	var rc string
	if !f.Has("-X --no-psqlrc") {
		rc = v.abs(cmp.Or(getenv("PSQLRC"), v.Policy.Home+"/.psqlrc"))
	}
	env, err := serviceEnv(cmp.Or(name, "guard"), service, password, rc, courier)
	return &Handover{Args: psqlArgs(f), Env: env}, err
}

// serviceEnv returns the variables with which psql finds a service and its password, and runs the start-up file rc.
func serviceEnv(name string, service settings, password, rc string, courier Courier) ([]string, error) {
	// \connect keeps the password, but looks the service up again. By then it has to find it in a plain file.
	public := "[" + name + "]\n"
	for _, key := range slices.Sorted(maps.Keys(service)) {
		if !strings.Contains(key, "password") {
			public += key + "=" + service[key] + "\n"
		}
	}
	private := public
	if password != "" {
		private += "password=" + password + "\n"
	}
	publicPath, err := courier.Public(public)
	if err != nil {
		return nil, err
	}
	startup := `\setenv PGSERVICEFILE ` + psqlQuote(publicPath) + "\n"
	if fsys.IsFile(rc) {
		startup += `\i ` + psqlQuote(rc) + "\n"
	}
	startupPath, err := courier.Once(startup)
	if err != nil {
		return nil, err
	}
	privatePath, err := courier.Once(private) // It comes last, so that no failure leaves the password in a pipe.
	return []string{
		"PGSERVICE=" + name, "PGSERVICEFILE=" + privatePath, "PSQLRC=" + startupPath,
		"PGPASSFILE=/dev/null/none", // libpq warns of a file that it cannot read, but not of a missing one.
	}, err
}

func psqlQuote(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''", "\n", `\n`).Replace(s) + "'"
}

// psqlArgs writes the arguments out again, so that psql cannot read them in another way than guard has.
// It leaves out -X, with which psql would skip guard's start-up file too.
func psqlArgs(f shell.Flags) (args []string) {
	for _, flag := range f.List {
		switch {
		case flag.Name == "-X", flag.Name == "--no-psqlrc":
		case programs.PsqlValues.Has(flag.Name):
			args = append(args, flag.Name, flag.Value.Text)
		case flag.Value.Text != "":
			args = append(args, flag.Name+"="+flag.Value.Text)
		default:
			args = append(args, flag.Name)
		}
	}
	return append(append(args, "--"), shell.Texts(f.Operands)...)
}

// settings are libpq's connection settings, by their key words.
type settings map[string]string

// psqlSettings returns the connection settings in psql's arguments.
func psqlSettings(f shell.Flags) (settings, error) {
	for _, flag := range f.List {
		if strings.HasPrefix(flag.Name, "--") && !psqlSwitches.Has(flag.Name) && !programs.PsqlValues.Has(flag.Name) {
			return nil, fmt.Errorf("it was given %s", flag.Name)
		}
	}
	value := func(names words.List) string {
		w, _ := f.Value(names)
		return w.Text
	}
	s := settings{"host": value("-h --host"), "port": value("-p --port")}
	operands := append(shell.Texts(f.Operands), "", "")
	database, named := f.Value("-d --dbname")
	if !named {
		database.Text, operands = operands[0], operands[1:]
	}
	s["user"] = cmp.Or(value("-U --username"), operands[0])
	if database.Text == "" && f.Has("-l --list") {
		database.Text = "postgres"
	}

	inner, ok := parseConnection(database.Text)
	if !ok {
		return nil, errors.New("guard cannot tell which server its connection string names")
	}
	for key, value := range inner {
		if value == "" || checkPostgresArgs([]string{key}) != nil {
			return nil, fmt.Errorf("its connection string has an empty or unsafe %q", key)
		}
		s[key] = value
	}
	return s, nil
}

// parseConnection reads a database's name, which may be a URI or a list of key=value.
// It refuses the rare forms, such as backslash escapes and several hosts in a URI.
func parseConnection(text string) (s settings, ok bool) {
	s = settings{}
	switch {
	case text == "":
		return s, true
	case strings.HasPrefix(text, "postgresql://"), strings.HasPrefix(text, "postgres://"):
		return parseURI(text)
	case !strings.Contains(text, "="):
		return settings{"dbname": text}, true
	case strings.Contains(text, `\`):
		return nil, false
	}
	const space = " \t\n\r\f\v"
	for text = strings.Trim(text, space); text != ""; text = strings.TrimLeft(text, space) {
		key, rest, found := strings.Cut(text, "=")
		rest = strings.TrimLeft(rest, space)
		value := rest
		if quoted, isQuoted := strings.CutPrefix(rest, "'"); isQuoted {
			value, text, found = strings.Cut(quoted, "'")
		} else if end := strings.IndexAny(rest, space); end >= 0 {
			value, text = rest[:end], rest[end:]
		} else {
			text = ""
		}
		if !found {
			return nil, false
		}
		s[strings.TrimRight(key, space)] = value
	}
	return s, true
}

func parseURI(text string) (s settings, ok bool) {
	u, err := url.Parse(text)
	// libpq and package url disagree on what these characters mean.
	hasOneUser := u != nil && u.User != nil && strings.Count(text, "@") == 1
	hasOddAt := strings.Contains(text, "@") && !hasOneUser
	if err != nil || strings.ContainsAny(text, "#,") || hasOddAt {
		return nil, false
	}
	password, _ := u.User.Password()
	s = settings{
		"host": u.Hostname(), "port": u.Port(), "user": u.User.Username(), "password": password,
		"dbname": strings.TrimPrefix(u.Path, "/"),
	}
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	for pair := range strings.FieldsFuncSeq(u.RawQuery, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		key, err1 := url.PathUnescape(key)
		value, err2 := url.PathUnescape(value)
		if err1 != nil || err2 != nil {
			return nil, false
		}
		s[key] = value
	}
	return s, true
}

// readService returns one section of a service file, or nil. Of two values for a key, libpq takes the first.
func readService(file, name string) (s settings) {
	if name == "" {
		return nil
	}
	content, _ := fsys.Read(file)
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		key, value, isSetting := strings.Cut(line, "=")
		switch {
		case s != nil && strings.HasPrefix(line, "["):
			return s
		case line == "["+name+"]":
			s = settings{}
		case s != nil && isSetting && !strings.HasPrefix(line, "#"):
			s[key] = cmp.Or(s[key], value)
		}
	}
	return s
}

// A target is what a line of a password file is matched against.
type target struct{ host, port, database, user string }

// targetOf merges settings, of which the earlier count, with libpq's defaults.
func targetOf(layers ...settings) target {
	var t target
	for _, s := range layers {
		t.host, t.port = cmp.Or(t.host, s["host"]), cmp.Or(t.port, s["port"])
		t.database, t.user = cmp.Or(t.database, s["dbname"]), cmp.Or(t.user, s["user"])
	}
	socketDirs := words.List("/var/run/postgresql /run/postgresql")
	if runtime.GOOS == "darwin" {
		socketDirs = "/tmp"
	}
	if t.host == "" || socketDirs.Has(t.host) {
		t.host = "localhost"
	}
	if t.user == "" {
		if me, err := user.Current(); err == nil {
			t.user = me.Username
		}
	}
	t.port, t.database = cmp.Or(t.port, "5432"), cmp.Or(t.database, t.user)
	return t
}

// passwordIn returns the password of the first line of a password file that matches, or "".
func (t target) passwordIn(content string) string {
	matches := func(pattern, value string) bool { return pattern == "*" || pattern == value }
	want := []string{t.host, t.port, t.database, t.user}
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		fields := passwordFields(strings.TrimRight(line, "\r\n"))
		if len(fields) > len(want) && line[0] != '#' && slices.EqualFunc(fields[:len(want)], want, matches) {
			return fields[len(want)]
		}
	}
	return ""
}

// passwordFields splits a line of a password file at each colon that no backslash escapes.
func passwordFields(line string) (fields []string) {
	var field []byte
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && i+1 < len(line):
			i++
			field = append(field, line[i])
		case line[i] == ':':
			fields, field = append(fields, string(field)), nil
		default:
			field = append(field, line[i])
		}
	}
	return append(fields, string(field))
}
