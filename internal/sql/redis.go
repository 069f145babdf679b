package sql

import (
	"strings"

	"guard/internal/words"
)

// parseRedis is [Parse] for Redis, which has one command to a line.
func parseRedis(src string, all bool) []Statement {
	var found []Statement
	for line := range strings.Lines(src) {
		fields := strings.Fields(strings.ToLower(line))
		if len(fields) == 0 {
			continue
		}
		effect := redisEffect(strings.Trim(fields[0], `";`), fields[1:])
		if all || effect != Harmless {
			found = append(found, Statement{Text: strings.TrimSpace(line), Effect: effect})
		}
	}
	return found
}

// redisEffect judges a command and its arguments, all in lower case.
func redisEffect(command string, args []string) Effect {
	rest := strings.Join(args, " ")
	var admin bool
	switch command {
	case "flushall", "flushdb":
		return AllRows
	case "eval": // a Lua script
		deletesListedKeys := strings.Contains(rest, "'del'") && strings.Contains(rest, "'keys'")
		if deletesListedKeys || strings.Contains(rest, "flush") {
			return AllRows
		}
	case "shutdown":
		admin = rest == "nosave"
	case "debug":
		admin = rest == "segfault" || rest == "crash"
	case "config": // These settings make the server write its dump over any file.
		admin = strings.HasPrefix(rest, "set ") && words.List("dir dbfilename").HasAny(args)
	case "replicaof", "slaveof": // A replica gives up its data for that of its primary.
		admin = rest != "no one"
	}
	if admin {
		return Admin
	}
	return Harmless
}
