// Package environ works on lists of NAME=VALUE pairs, such as [os.Environ] returns.
// No function changes the list that it is given.
package environ

import (
	"slices"
	"strings"
)

// Name returns the name in a NAME=VALUE pair.
func Name(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// Names returns the name of each pair.
func Names(env []string) []string {
	names := make([]string, len(env))
	for i, pair := range env {
		names[i] = Name(pair)
	}
	return names
}

// Lookup returns the value of a variable, and whether it is set. The last of several pairs counts.
func Lookup(env []string, name string) (value string, ok bool) {
	for _, pair := range slices.Backward(env) {
		if len(pair) > len(name) && pair[len(name)] == '=' && strings.HasPrefix(pair, name) {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns the value of a variable, or "".
func Get(env []string, name string) string {
	value, _ := Lookup(env, name)
	return value
}

// Has reports whether a variable is set, even to "".
func Has(env []string, name string) bool {
	_, ok := Lookup(env, name)
	return ok
}

// Select returns the pairs whose name keep accepts.
func Select(env []string, keep func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return !keep(Name(pair)) })
}

// Drop returns the pairs whose name drop does not accept.
func Drop(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return drop(Name(pair)) })
}

// Without returns env without the named variables.
func Without(env []string, names ...string) []string {
	return Drop(env, func(name string) bool { return slices.Contains(names, name) })
}

// With returns env with the pairs set, in place of any earlier values.
func With(env []string, pairs ...string) []string {
	return append(Without(env, Names(pairs)...), pairs...)
}

// Missing returns those of the pairs whose variable env does not set.
func Missing(env, pairs []string) []string {
	return Drop(pairs, func(name string) bool { return Has(env, name) })
}
