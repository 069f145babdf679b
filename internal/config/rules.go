package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"guard/internal/rules"
)

// verdict parses the value of a key, in any letter case.
func (f *file) verdict(key, text string) rules.Verdict {
	for _, v := range [...]rules.Verdict{rules.None, rules.Ask, rules.Deny} {
		if strings.EqualFold(strings.TrimSpace(text), v.String()) {
			return v
		}
	}
	f.fail(key, "%s must be %s", key, wantVerdict)
	return rules.None
}

// applyRules applies the [rules] table.
func (f *file) applyRules(table map[string]any) {
	verdicts := map[rules.ID]string{}
	f.flattenRules(verdicts, "", table)
	for _, id := range slices.Sorted(maps.Keys(verdicts)) {
		f.applyRule(id, verdicts[id])
	}
}

// flattenRules collects the values of a table by their dotted keys.
// To TOML, "git.push" and git.push are different keys, so it would let a file set both.
func (f *file) flattenRules(verdicts map[rules.ID]string, prefix string, table map[string]any) {
	for name, value := range table {
		if inner, ok := value.(map[string]any); ok {
			f.flattenRules(verdicts, prefix+name+".", inner)
			continue
		}
		id := rules.ID(prefix + name)
		if _, twice := verdicts[id]; twice {
			f.fail("rules."+string(id), "rules.%s is set twice; keep one", id)
		}
		verdicts[id], _ = value.(string)
	}
}

func (f *file) applyRule(id rules.ID, text string) {
	key := "rules." + string(id)
	rule, ok := rules.Lookup(id)
	if !ok {
		f.fail(key, "unknown rule %s; guard check --rules lists them", id)
		return
	}
	v := f.verdict(key, text)
	if id.IsGrant() && v == rules.None {
		f.fail(key, `only a yes can give a grant, so %s cannot be "none"; guard trust gives one for good`, id)
	}
	s := &f.Rules
	if s.Verdicts == nil {
		s.Verdicts, s.Tightened = map[rules.ID]rules.Verdict{}, map[rules.ID]bool{}
	}
	current, isSet := s.Verdicts[id]
	if !isSet {
		current = rule.Verdict
	}
	loosens := f.origin == governed && v < current
	if f.origin == project { // A project's file has to be valid for every user, so it is measured against the default.
		loosens = v < max(rule.Verdict, rules.Ask)
	}
	if loosens && !f.mayLoosen(key, fmt.Sprintf("%s = %q", id, v)) {
		return
	}
	if f.origin != owner {
		v = max(v, current)
		s.Tightened[id] = true
	}
	s.Verdicts[id] = v
}

// An addPattern checks one pattern, and adds it to the rules.
type addPattern func(pattern string, v rules.Verdict, reason string) error

// applyPatterns applies the [[command]] or [[sql]] tables. name says which.
func (f *file) applyPatterns(name string, tables []patternTable, add addPattern) {
	for i, t := range tables {
		f.index = i
		pattern := strings.TrimSpace(t.Pattern)
		if pattern == "" || t.Verdict == "" {
			f.fail(name, "each [[%s]] needs a pattern and a verdict", name)
		}
		reason := "guard's settings give no reason."
		if t.Reason != nil {
			reason = strings.TrimSpace(*t.Reason)
		}
		v := f.verdict(name+".verdict", t.Verdict)
		if v == rules.None && !f.mayLoosen(name+".verdict", fmt.Sprintf(`the verdict "none" for %q`, pattern)) {
			continue
		}
		if err := add(pattern, v, reason); err != nil {
			f.fail(name, "%s.pattern: %v", name, err)
		}
	}
}

func (f *file) addSQL(pattern string, v rules.Verdict, reason string) error {
	re, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return err
	}
	if v == rules.None {
		f.Rules.SafeSQL = append(f.Rules.SafeSQL, re)
	} else {
		f.Rules.SQL = append(f.Rules.SQL, rules.SQLPattern{Pattern: re, Verdict: v, Reason: reason})
	}
	return nil
}

func (f *file) addCommand(pattern string, v rules.Verdict, reason string) error {
	// A pattern with the syntax of a shell or of a regular expression would never match, and so protect nothing.
	likeRegexp := strings.HasSuffix(pattern, "$") || strings.Contains(pattern, " .* ")
	if likeRegexp || strings.ContainsAny(pattern, `^|&;<>()"'\`) {
		return errors.New("write one command's words, with * and ? as wildcards: " +
			"no quotes, operators or regular expression")
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf("%q is not a valid pattern", pattern)
	}
	if v == rules.None {
		f.Rules.Safe = append(f.Rules.Safe, pattern)
	} else {
		f.Rules.Commands = append(f.Rules.Commands, rules.CommandPattern{Pattern: pattern, Verdict: v, Reason: reason})
	}
	return nil
}
