package rules

import (
	"fmt"
	"strings"

	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/term"
	"guard/internal/words"
)

// Lengths in bytes at which texts are cut.
const (
	maxMatch  = 400
	maxReason = 300
	maxQuoted = 80
)

// passwordFlags take a password without saying so.
var passwordFlags = [...]struct{ programs, flags words.List }{
	{"mysql mariadb mysqladmin mysqldump mongo mongosh mongorestore sshpass cqlsh rabbitmqadmin", "-p"},
	{"redis-cli valkey-cli http https xh", "-a --auth"},
	{"curl", "-u --user"},
	{"sqlcmd", "-P"},
}

// printable returns s on one line, without secrets, cut at limit.
func (x *check) printable(s string, limit int) string {
	for c := x.cmd; c != nil; c = c.Via {
		for _, password := range passwords(c) {
			s = strings.ReplaceAll(s, password, secret.Hidden)
		}
	}
	// Masking comes before the cut, which could leave half a token unrecognised.
	return term.Safe(shorten(secret.Mask(shorten(s, limit+secret.MaxToken)), limit))
}

func passwords(c *shell.Command) []string {
	var short words.List
	for _, row := range passwordFlags {
		if row.programs.Has(c.Name) {
			short = row.flags
		}
	}
	if len(c.Args) > 1 && c.Args[1].Text == "login" {
		short = "-p"
	}
	var found []string
	for i, args := 1, c.Args; i < len(args); i++ {
		flag, value := args[i].Text, ""
		switch {
		case short.Has(flag) || strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && secret.Name(flag):
			// After MySQL's lone -p comes the database.
			if i+1 < len(args) && args[i+1].Known && (flag != "-p" || !words.List("mysql maria").Any(c.Name, strings.HasPrefix)) {
				value = args[i+1].Text
			}
		case len(flag) > 2 && short.Has(flag[:2]):
			value = flag[2:]
		}
		// Hiding a shorter value wherever it occurs would garble the text.
		const shortest = 4
		if len(value) >= shortest && value[0] != '-' {
			found = append(found, value)
		}
	}
	return found
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// quote returns a piece of the user's text for use in a sentence.
func (x *check) quote(s string) string { return "`" + x.printable(s, maxQuoted) + "`" }

// it names the current command.
func (x *check) it() string { return x.quote(x.cmd.Source) }

// short writes a path as the user would: from the project or the home directory.
func (x *check) short(path string) string {
	if path != x.project && x.project != "/" && x.project != x.Policy.Home && x.project != "" && fsys.Within(path, x.project) {
		return path[len(x.project)+1:]
	}
	return x.Policy.Short(path)
}

// count writes "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
