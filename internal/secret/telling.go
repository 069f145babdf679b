package secret

import "strings"

// Telling returns the parts of a secret value that give it away wherever they appear.
// It leaves out what is short or common, which would turn up in ordinary output too.
func Telling(name, value string) (parts []string) {
	const shortestLine = 16
	add := func(s string) {
		if distinctive(s) && !Common(s) {
			parts = append(parts, s)
		}
	}
	if publicToken(name+"="+value, Span{Start: len(name) + 1, End: len(name) + 1 + len(value)}) {
		return nil
	}
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestLine && Suspect(line) {
				parts = append(parts, line)
			}
		}
		return parts
	}
	spans := Find(value)
	for _, s := range spans {
		add(value[s.Start:s.End])
	}
	alreadyAdded := len(spans) == 1 && spans[0].End-spans[0].Start == len(value)
	urlAroundSecret := len(spans) > 0 && strings.Contains(value, "://")
	if alreadyAdded || urlAroundSecret || filePath(value) {
		return parts
	}
	if Name(name) || hasOpaque(value) {
		add(value)
	}
	return parts
}

// MayTell reports whether some word of prose could be a part that [Telling] returns. If not, the caller
// need not read the user's secrets to compare them. Dictionary words, and paths made of them, do not count.
func MayTell(prose string) bool {
	const longestWord = 15
	for word := range strings.FieldsSeq(prose) {
		word = strings.Trim(word, ".,:;()\"'`")
		bare := strings.TrimSuffix(word, "?")
		isWord := len(bare) <= longestWord && letter.all(bare)
		elements := strings.ReplaceAll(bare, "/", "")
		isPath := elements != bare && (letter | dot | dash | underscore).all(elements)
		if !distinctive(word) {
			continue
		}
		if ordinary := (isWord || isPath) && wordy(bare); !ordinary {
			return true
		}
	}
	return false
}

// distinctive reports whether s is long or odd enough not to turn up in ordinary text by chance.
func distinctive(s string) bool {
	const shortest, shortestWord = 8, 12
	return len(s) >= shortestWord || len(s) >= shortest && !(letter|dash|underscore).all(s)
}
