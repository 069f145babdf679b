package envread

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// This file models the text tools. Each function returns the lines that the tool may print,
// and false for a call that it does not understand.

const (
	// wholeLines are the tools that print some or all of their lines as they are.
	wholeLines words.List = "cat sort uniq tac nl tr"
	greps      words.List = "grep egrep fgrep rg"
	seds       words.List = "sed gsed"
	awks       words.List = "awk gawk mawk nawk"
)

// IsTextTool reports whether c runs one of the tools that the model knows, on this machine.
func IsTextTool(c *shell.Command) bool {
	const tools = wholeLines + " " + greps + " " + seds + " " + awks + " cut wc head tail"
	return tools.Has(c.Name) && !c.Remote
}

func filter(c *shell.Command, lines []string) (out []string, ok bool) {
	args := c.Own()
	switch {
	case !IsTextTool(c) || !shell.AllKnown(args):
		return nil, false
	case c.Name == "wc":
		return nil, true
	case c.Name == "cut":
		return cut(args, lines)
	case c.Name == "head", c.Name == "tail":
		return ends(c.Name, args, lines), true
	case greps.Has(c.Name):
		return grep(c.Name, args, lines)
	case seds.Has(c.Name):
		return sed(args, lines)
	case awks.Has(c.Name):
		return awk(args, lines)
	}
	writesFile := c.Name == "sort" && shell.Syntax{}.Parse(args).Has("-o --output") ||
		c.Name == "uniq" && len(shell.Syntax{}.Parse(args).Operands) > 1
	return lines, !writesFile
}

// ends knows head and tail with a number of lines.
func ends(name string, args []shell.Word, lines []string) []string {
	text := strings.Join(shell.Texts(args), " ")
	found := regexp.MustCompile(`^-(?:n ?)?(\d{1,6})(?: [^- ]\S*)*$`).FindStringSubmatch(text)
	if found == nil {
		return lines
	}
	count, _ := strconv.Atoi(found[1])
	count = min(count, len(lines))
	if name == "head" {
		return lines[:count]
	}
	return lines[len(lines)-count:]
}

// cut keeps a secret unless it takes the names alone. Any other field could be a part of a value.
func cut(args []shell.Word, lines []string) (out []string, ok bool) {
	f := shell.Syntax{Values: "-d --delimiter -f --fields -c -b"}.Parse(args)
	delimiter, _ := f.Value("-d --delimiter")
	fields, _ := f.Value("-f --fields")
	if delimiter.Text == "=" && fields.Text == "1" && !f.Has("--complement") {
		return names(lines), true
	}
	return lines, true
}

// names returns each line up to its first equals sign.
func names(lines []string) (out []string) {
	for _, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		out = append(out, name)
	}
	return out
}

// awk knows a program that splits lines at equals signs and prints the names, perhaps with whether a value is empty.
func awk(args []shell.Word, lines []string) (out []string, ok bool) {
	f := shell.Syntax{Values: "-F -v -f"}.Parse(args)
	separator, _ := f.Value("-F")
	program := f.Operand(0)
	if f.Has("-f") || words.List("system getline >> |").Any(strings.ReplaceAll(program, "||", ""), strings.Contains) {
		return nil, false
	}
	testsOfValue := regexp.MustCompile(`length\(\$2\) *(>|==|!=) *0|\$2 *[!=]= *""|\$2 *\?`)
	rest := strings.ReplaceAll(testsOfValue.ReplaceAllString(program, ""), "$1", "NAME")
	printsOnlyNames := strings.Contains(rest, "print") && strings.Contains(rest, "NAME") && !strings.Contains(rest, "$")
	if separator.Text == "=" && printsOnlyNames {
		return names(lines), true
	}
	return lines, true
}

// compile translates a POSIX regular expression. In a basic one, the operators ( ) { } | + ? need a backslash.
func compile(pattern string, extended bool) (re *regexp.Regexp, ok bool) {
	if !extended {
		var swaps []string
		for _, operator := range strings.Split("(){}|+?", "") {
			swaps = append(swaps, `\`+operator, operator, operator, `\`+operator)
		}
		pattern = strings.NewReplacer(swaps...).Replace(pattern)
	}
	re, err := regexp.Compile(pattern)
	return re, err == nil
}

func grep(name string, args []shell.Word, lines []string) (out []string, ok bool) {
	f := shell.Syntax{Values: "-e --regexp -f --file -m --max-count -A -B -C"}.Parse(args)
	understood := words.List("-e --regexp -m --max-count -E -F -P -i --ignore-case -v --invert-match -o -n -h -H -s " +
		"-c --count -q --quiet -l -L -r -R -w -x --color")
	if slices.ContainsFunc(f.List, func(flag shell.Flag) bool { return !understood.Has(flag.Name) }) {
		return nil, false
	}
	if name == "rg" && f.Has("-r -L -E") { // To rg these mean something else.
		return nil, false
	}
	re, ok := grepPattern(name, f)
	if !ok || searchesValues(re, lines) {
		return nil, false
	}
	if f.Has("-c --count -q --quiet -l -L") {
		return nil, true
	}
	for _, line := range lines {
		switch {
		case re.MatchString(line) == f.Has("-v --invert-match"):
		case f.Has("-o"):
			out = append(out, re.FindAllString(line, -1)...)
		default:
			out = append(out, line)
		}
	}
	return out, true
}

// grepPattern returns all the patterns of a search as one.
func grepPattern(name string, f shell.Flags) (re *regexp.Regexp, ok bool) {
	patterns := shell.Texts(f.Values("-e --regexp"))
	if len(patterns) == 0 {
		patterns = []string{f.Operand(0)}
	}
	for i, pattern := range patterns {
		isFixed := name == "fgrep" || f.Has("-F")
		if isFixed {
			pattern = regexp.QuoteMeta(pattern)
		}
		re, ok := compile(pattern, isFixed || name != "grep" || f.Has("-E -P"))
		if !ok {
			return nil, false
		}
		patterns[i] = re.String()
	}
	all := strings.Join(patterns, "|")
	switch {
	case f.Has("-x"):
		all = "^(" + all + ")$"
	case f.Has("-w"):
		all = `\b(` + all + `)\b`
	}
	if f.Has("-i --ignore-case") {
		all = ignoreCase + all
	}
	return compile(all, true)
}

const ignoreCase = "(?i)"

// searchesValues reports whether a pattern seems to ask what a secret is, so that the masked text would give
// a wrong answer: "^API_KEY=sk_live", or a word in lower case that is nowhere else in the file.
func searchesValues(re *regexp.Regexp, lines []string) bool {
	const anyValue words.List = `$ . .* .+ ..* .*$ .+$ \S \S+ \s*$`
	pattern := strings.ReplaceAll(re.String(), "[^=]", `\w`)
	for alternative := range strings.SplitSeq(pattern, "|") {
		name, value, _ := strings.Cut(alternative, "=")
		if value = strings.TrimRight(value, ")"); value == "" || anyValue.Has(value) {
			continue
		}
		namePattern, ok := compile(name+"=", true)
		isSecret := func(line string) bool { return strings.Contains(line, mark) && namePattern.MatchString(line) }
		if !ok || slices.ContainsFunc(lines, isSecret) {
			return true
		}
	}
	if strings.Contains(pattern, "=") || strings.HasPrefix(pattern, "^") || slices.ContainsFunc(lines, re.MatchString) {
		return false
	}
	isLikeName := regexp.MustCompile(`^[^a-z]*[A-Z][^a-z]*$|^\(\?i\)[\w|^()]+$`)
	return !isLikeName.MatchString(pattern)
}
