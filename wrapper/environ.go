package wrapper

import (
	"slices"
	"strings"
)

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

func lookup(env []string, name string) (string, bool) {
	for _, pair := range slices.Backward(env) {
		if len(pair) > len(name) && pair[len(name)] == '=' && strings.HasPrefix(pair, name) {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

func getenv(env []string, name string) string {
	value, _ := lookup(env, name)
	return value
}

// without returns a copy of env that lacks the named variables.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return slices.Contains(names, nameOf(pair)) })
}

// with returns a copy of env in which the pairs are set.
func with(env []string, pairs ...string) []string {
	return append(without(env, namesOf(pairs)...), pairs...)
}

func namesOf(env []string) []string {
	names := make([]string, len(env))
	for i, pair := range env {
		names[i] = nameOf(pair)
	}
	return names
}
