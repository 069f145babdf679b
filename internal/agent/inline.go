package agent

import (
	"strings"

	"guard/internal/callerline"
)

// parseInline takes apart a script in which the command follows guard's line as it is, or returns nil.
// That is every agent's form but Claude Code's. The two may stand in a subshell, as they do for Gemini:
//
//	SETUP
//	(
//	SETUP
//	LINE
//	COMMAND
//	)
//	REST
func parseInline(text string) *Script {
	first := strings.Index(text, " exec "+callerline.Flag)
	if first < 0 {
		return nil
	}
	start := strings.LastIndexByte(text[:first], '\n') + 1
	lineText, _, _ := strings.Cut(text[start:], "\n")
	if line, isLine := callerline.Parse(lineText); !isLine || !line.Inline {
		return nil
	}
	s := &Script{Setup: text[:start], PassedHook: true, Inline: true}
	s.Command, s.Nonce = callerline.Cut(text[start:])
	if strings.Contains("\n"+s.Setup, "\n(\n") {
		command := "\n" + s.Command // The command may be empty.
		end := strings.LastIndex(command, "\n)")
		if end < 0 {
			return nil
		}
		s.Command, s.Rest = strings.TrimPrefix(command[:end], "\n"), command[end:]
	}
	return s
}
