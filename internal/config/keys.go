package config

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2/unstable"

	"guard/internal/rules"
	"guard/internal/words"
)

// A file applies one settings file to a Config.
type file struct {
	*Config
	dir     string
	project bool
	logOff  bool
}

const (
	plainKeys   words.List = "protect.paths protect.names protect.exempt scan.identity log.path log.enabled edit.min_length sandbox.all_git_writes sandbox.commands"
	patternKeys words.List = "command.pattern command.verdict command.reason sql.pattern sql.verdict sql.reason"
	toolKeys    words.List = "tool.name tool.paths tool.variables tool.uses tool.config tool.unsafe"
	// userKeys could loosen something, so a project cannot set them.
	userKeys words.List = "protect.exempt log.path log.enabled edit.min_length"
)

func cannotLoosen(line int, what string) error {
	return errorAt(line, "a project's settings can only tighten, so %s belongs in the user's config.toml", what)
}

func (f *file) apply(entries []entry) error {
	for len(entries) > 0 {
		e, n := entries[0], 1
		var err error
		switch id, isRule := strings.CutPrefix(e.key, "rules."); {
		case isRule:
			err = f.rule(rules.ID(id), e)
		case f.project && toolKeys.Has(e.key):
			err = cannotLoosen(e.line, "[[tool]]")
		case patternKeys.Has(e.key), toolKeys.Has(e.key):
			section, _, _ := strings.Cut(e.key, ".")
			for n < len(entries) && entries[n].table == e.table && strings.HasPrefix(entries[n].key, section+".") {
				n++
			}
			if section == "tool" {
				err = f.tool(entries[:n])
			} else {
				err = f.pattern(section, entries[:n])
			}
		case f.project && userKeys.Has(e.key):
			err = cannotLoosen(e.line, e.key)
		default:
			err = f.plain(e)
		}
		if err != nil {
			return err
		}
		entries = entries[n:]
	}
	if f.logOff {
		f.Log = ""
	}
	return nil
}

func unknownKey(e entry) error {
	section, _, _ := strings.Cut(e.key, ".")
	known := slices.DeleteFunc(strings.Fields(string(plainKeys+" "+patternKeys+" "+toolKeys)), func(key string) bool {
		return !strings.HasPrefix(key, strings.ToLower(section)+".")
	})
	if len(known) == 0 {
		return errorAt(e.line, "unknown key %s; the tables are [protect], [rules], [[command]], [[sql]], [[tool]], [sandbox], [scan], [log] and [edit]", e.key)
	}
	return errorAt(e.line, "unknown key %s; there are %s", e.key, strings.Join(known, ", "))
}

func (f *file) plain(e entry) error {
	extend := func(list *[]string, clean func(string) (string, error)) error {
		more, err := e.strings(clean)
		*list = append(*list, more...)
		return err
	}
	switch e.key {
	case "protect.paths":
		return extend(&f.Protect.Paths, f.protectedPath)
	case "protect.names":
		return extend(&f.Protect.Names, namePattern)
	case "protect.exempt":
		return extend(&f.Protect.Exempt, f.exemption)
	case "scan.identity":
		return extend(&f.Identity, identityPattern)
	case "log.path":
		text, err := e.one(unstable.String, "a path")
		if err != nil {
			return err
		}
		if f.Log, err = f.absolute(text); err != nil {
			return errorAt(e.line, "%s: %v", e.key, err)
		}
	case "log.enabled":
		text, err := e.one(unstable.Bool, "true or false, without quotes")
		f.logOff = text == "false"
		return err
	case "sandbox.all_git_writes":
		text, err := e.one(unstable.Bool, "true or false, without quotes")
		f.Sandbox.AllGitWrites = f.Sandbox.AllGitWrites || text == "true"
		return err
	case "sandbox.commands":
		return extend(&f.Sandbox.Commands, func(s string) (string, error) { return strings.Join(strings.Fields(s), " "), nil })
	case "edit.min_length":
		text, _ := e.one(unstable.Integer, "")
		n, err := strconv.ParseUint(text, 0, 31)
		if err != nil {
			return errorAt(e.line, "%s must be a number of bytes, such as %d", e.key, defaultEditMinimum)
		}
		f.EditMinimum = int(n)
	default:
		return unknownKey(e)
	}
	return nil
}

func (f *file) absolute(s string) (string, error) {
	switch first, rest, _ := strings.Cut(s, "/"); {
	case first == "~" || first == "$HOME" || first == "${HOME}":
		return filepath.Join(f.Dirs.Home, rest), nil
	case strings.HasPrefix(first, "~") || strings.HasPrefix(first, "$"):
		return "", fmt.Errorf("%q: only ~ and $HOME are expanded, so write the path out", s)
	case filepath.IsAbs(s):
		return filepath.Clean(s), nil
	case f.project:
		return filepath.Join(f.dir, s), nil
	}
	return "", fmt.Errorf("%q must start with / or ~/", s)
}

func (f *file) protectedPath(s string) (string, error) {
	// A directory is protected with all that it holds.
	s = strings.TrimSuffix(strings.TrimSuffix(s, "/**"), "/*")
	if strings.ContainsAny(s, "*?") {
		return "", fmt.Errorf("%q is a pattern: name a file or a directory, or put a pattern for file names in protect.names", s)
	}
	return f.absolute(s)
}

func namePattern(s string) (string, error) {
	if s = strings.TrimPrefix(s, "**/"); strings.Contains(s, "/") {
		return "", fmt.Errorf("%q is a path, which belongs in protect.paths", s)
	}
	if _, err := path.Match(s, ""); err != nil {
		return "", fmt.Errorf("%q is not a valid pattern", s)
	}
	return s, nil
}

func identityPattern(s string) (string, error) {
	const shortest = 3
	switch {
	case strings.ContainsAny(s, `\^$|[]?`) || strings.Contains(s, ".*") && !strings.Contains(s, "@"): // It would never match.
		return "", fmt.Errorf("%q looks like a regular expression: write the text itself, with * for any part of a word", s)
	case len(strings.Trim(s, "* ")) < shortest:
		return "", fmt.Errorf("%q is so short that it would be found everywhere", s)
	}
	return s, nil
}

func (f *file) exemption(s string) (string, error) {
	if !doublestar.ValidatePattern(s) {
		return "", fmt.Errorf("%q is not a valid pattern", s)
	}
	if strings.HasPrefix(s, "**/") {
		return "/" + strings.TrimSuffix(s, "/"), nil
	}
	return f.absolute(s)
}

func (f *file) verdict(e entry) (rules.Verdict, error) {
	text, _ := e.one(unstable.String, "")
	for _, v := range [...]rules.Verdict{rules.None, rules.Ask, rules.Deny} {
		if strings.EqualFold(text, v.String()) {
			if v == rules.None && f.project {
				return v, cannotLoosen(e.line, `the verdict "none"`)
			}
			return v, nil
		}
	}
	return rules.None, errorAt(e.line, `%s must be "deny", "ask" or "none"`, e.key)
}

func (f *file) rule(id rules.ID, e entry) error {
	rule, ok := rules.Lookup(id)
	if !ok {
		return errorAt(e.line, "unknown rule %s; guard check --rules lists them", id)
	}
	v, err := f.verdict(e)
	if err != nil {
		return err
	}
	if id.IsGrant() && v == rules.None {
		return errorAt(e.line, "only a yes can give a grant, so %s cannot be \"none\"; guard trust gives one for good", id)
	}
	s := &f.Rules
	if s.Verdicts == nil {
		s.Verdicts, s.Tightened = map[rules.ID]rules.Verdict{}, map[rules.ID]bool{}
	}
	if f.project {
		if v < rule.Verdict {
			return cannotLoosen(e.line, fmt.Sprintf("%s = %q", id, v))
		}
		v, s.Tightened[id] = max(v, s.Verdicts[id]), true
	}
	s.Verdicts[id] = v
	return nil
}

// pattern applies the entries of one [[command]] or [[sql]] table.
func (f *file) pattern(section string, entries []entry) error {
	var (
		text, reason = "", "guard's settings give no reason."
		verdict      rules.Verdict
		hasVerdict   bool
		line         int
		err          error
	)
	for _, e := range entries {
		switch strings.TrimPrefix(e.key, section+".") {
		case "pattern":
			text, err = e.one(unstable.String, "a string")
			line = e.line
		case "verdict":
			verdict, err = f.verdict(e)
			hasVerdict = true
		case "reason":
			reason, err = e.one(unstable.String, "a string")
		default:
			err = unknownKey(e)
		}
		if err != nil {
			return err
		}
	}
	if text == "" || !hasVerdict {
		return errorAt(entries[0].line, "each [[%s]] needs a pattern and a verdict", section)
	}
	if section == "sql" {
		err = f.addSQL(text, verdict, reason)
	} else {
		err = f.addCommand(text, verdict, reason)
	}
	if err != nil {
		return errorAt(line, "%s.pattern: %v", section, err)
	}
	return nil
}

func (f *file) addSQL(text string, v rules.Verdict, reason string) error {
	re, err := regexp.Compile("(?i)" + text)
	if v == rules.None {
		f.Rules.SafeSQL = append(f.Rules.SafeSQL, re)
	} else {
		f.Rules.SQL = append(f.Rules.SQL, rules.SQLPattern{Pattern: re, Verdict: v, Reason: reason})
	}
	return err
}

func (f *file) addCommand(text string, v rules.Verdict, reason string) error {
	// Such a pattern would never match, and so protect nothing.
	if strings.ContainsAny(text, `^|&;<>()"'\`) || strings.HasSuffix(text, "$") || strings.Contains(text, " .* ") {
		return errors.New("write one command's words, with * and ? as wildcards: no quotes, operators or regular expression")
	}
	if _, err := path.Match(text, ""); err != nil {
		return fmt.Errorf("%q is not a valid pattern", text)
	}
	if v == rules.None {
		f.Rules.Safe = append(f.Rules.Safe, text)
	} else {
		f.Rules.Commands = append(f.Rules.Commands, rules.CommandPattern{Pattern: text, Verdict: v, Reason: reason})
	}
	return nil
}
