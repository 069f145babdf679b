package envread

import (
	"regexp"
	"strconv"
	"strings"

	"guard/internal/shell"
)

// maxText bounds what substitutions can make of a file, since each of them can multiply its size.
const maxText = 64 << 10

// sed knows scripts whose commands are substitutions, "/PATTERN/p" and "/PATTERN/d".
func sed(args []shell.Word, lines []string) (out []string, ok bool) {
	f := shell.Syntax{Values: "-e --expression -f --file", Attached: "-i"}.Parse(args)
	if f.Has("-i --in-place -f --file") {
		return nil, false
	}
	scripts := shell.Texts(f.Values("-e --expression"))
	if len(scripts) == 0 {
		scripts = []string{f.Operand(0)}
	}
	for script := range strings.SplitSeq(strings.Join(scripts, ";"), ";") {
		command, ok := parseSedCommand(strings.TrimSpace(script), f.Has("-E -r --regexp-extended"))
		if !ok || !command.substitutes && searchesValues(command.pattern, lines) {
			return nil, false
		}
		var kept []string
		size := 0
		for _, line := range lines {
			matches := command.pattern.MatchString(line)
			if len(line)*len(command.template) > maxText {
				return nil, false
			}
			if matches && command.substitutes {
				line = command.substitute(line)
			}
			if size += len(line); size > maxText || len(out) > maxText {
				return nil, false
			}
			if matches && command.prints {
				out = append(out, line)
			}
			if !matches || !command.deletes {
				kept = append(kept, line)
			}
		}
		lines = kept
	}
	if f.Has("-n --quiet") {
		return out, true
	}
	return append(out, lines...), true
}

// A sedCommand does something to each line that matches a pattern.
type sedCommand struct {
	pattern                      *regexp.Regexp
	substitutes, prints, deletes bool
	template                     string // the replacement, as [regexp.Regexp.Expand] takes it
	global                       bool
}

func parseSedCommand(script string, extended bool) (c sedCommand, ok bool) {
	if parts := strings.Split(script, "/"); len(parts) == 3 && parts[0] == "" {
		c.pattern, ok = compile(parts[1], extended)
		c.prints, c.deletes = parts[2] == "p", parts[2] == "d"
		return c, ok && (c.prints || c.deletes)
	}
	if len(script) < 2 || script[0] != 's' {
		return c, false
	}
	parts := strings.Split(script[2:], script[1:2])
	if len(parts) != 3 || strings.Trim(parts[2], "gp") != "" {
		return c, false
	}
	c.pattern, ok = compile(parts[0], extended)
	c.substitutes, c.prints, c.global = true, strings.Contains(parts[2], "p"), strings.Contains(parts[2], "g")
	c.template = strings.NewReplacer("$", "$$", "&", "${0}").Replace(parts[1])
	for group := range 10 {
		number := strconv.Itoa(group)
		c.template = strings.ReplaceAll(c.template, `\`+number, "${"+number+"}")
	}
	return c, ok
}

// substitute changes a line that matches the pattern.
func (c sedCommand) substitute(line string) string {
	if c.global {
		return c.pattern.ReplaceAllString(line, c.template)
	}
	match := c.pattern.FindStringSubmatchIndex(line)
	return line[:match[0]] + string(c.pattern.ExpandString(nil, c.template, line, match)) + line[match[1]:]
}
