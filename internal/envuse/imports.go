package envuse

import (
	"slices"
	"strings"
)

// imports lists the names of what a source file imports, as far as single lines show.
// ext is the file's extension. Any file but Python's and Go's is read as JavaScript.
func imports(text, ext string) (names []string) {
	switch ext {
	case ".py":
		names = pythonImports(text)
	case ".go":
		names = goImports(text)
	default:
		names = nodeImports(text)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func pythonImports(text string) (names []string) {
	for line := range strings.Lines(text) {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		module, items, hasItems := strings.Cut(rest, " import ")
		switch {
		case keyword == "import":
			for item := range strings.SplitSeq(rest, ",") {
				names = append(names, firstWord(item))
			}
		case keyword == "from" && hasItems:
			names = append(names, module)
			for item := range strings.SplitSeq(items, ",") { // Each item may be a module too.
				names = append(names, strings.TrimSuffix(module, ".")+"."+firstWord(item))
			}
		}
	}
	return names
}

func goImports(text string) (names []string) {
	inGroup := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case line == "import (":
			inGroup = true
		case line == ")":
			inGroup = false
		case inGroup, strings.HasPrefix(line, "import "):
			names = append(names, firstString(line))
		}
	}
	return names
}

func nodeImports(text string) (names []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		keyword, _, _ := strings.Cut(line, " ")
		_, required, requires := strings.Cut(line, "require(")
		// An import of several lines ends in: } from "name".
		hasFrom := (keyword == "export" || keyword == "}") && strings.Contains(line, " from ")
		switch {
		case requires && !strings.HasPrefix(line, "//"):
			names = append(names, firstString(required))
		case keyword == "import", hasFrom:
			names = append(names, firstString(line))
		}
	}
	return names
}

// firstWord returns text up to its first space, without the parentheses of a list.
func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.Trim(text, " ()"), " ")
	return word
}

// firstString returns what is between the first pair of quotes in text, or "".
func firstString(text string) string {
	i := strings.IndexAny(text, `"'`)
	if i < 0 {
		return ""
	}
	content, _, _ := strings.Cut(text[i+1:], text[i:i+1])
	return content
}
