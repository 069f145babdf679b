package toolcall

import (
	"slices"
	"strings"

	"guard/internal/programs"
)

// withoutRemotePaths drops the arguments whose paths are those of a pod or a container, so that /root there is not
// taken for the home directory here.
func withoutRemotePaths(t *programs.Tool, args []string) []string {
	verb := certainVerb(t, args)
	if dash := slices.Index(args, "--"); dash >= 0 && t.RemoteRun.Has(verb) {
		return args[:dash]
	}
	if !t.RemoteCopy.Has(verb) {
		return args
	}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return strings.Contains(arg, ":") && !strings.ContainsAny(arg[:1], "/.~-")
	})
}

// certainVerb returns the subcommand, or "" if it comes after a flag whose value it could be.
func certainVerb(t *programs.Tool, args []string) string {
	values := valueFlags(t)
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			return arg
		case values.Has(arg):
			i++
		case !strings.Contains(arg, "="):
			return ""
		}
	}
	return ""
}
