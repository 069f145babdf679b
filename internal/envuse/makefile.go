package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/task"
	"guard/internal/words"
)

// makeRole follows "make TARGET..." into the Makefile.
func makeRole(c *shell.Command, depth int) programs.Role {
	if depth > maxDepth {
		return programs.NoRole
	}
	if (shell.Syntax{Values: "-C -f -I -o -W"}).Parse(c.Own()).Has("-n --dry-run --just-print") {
		return programs.Checks
	}
	// An included env file is read with placeholders, so a recipe that uses one of its secrets has one in its code.
	includesEnv := false
	read := func(path string) string {
		text, _ := fsys.Read(path)
		if isEnvFile(path) {
			includesEnv = true
			return dotenv.View(text)
		}
		return text
	}
	var roles []programs.Role
	for _, target := range task.Find(c, read) {
		roles = append(roles, targetRole(target, includesEnv, depth))
	}
	switch {
	case len(roles) == 0:
		return programs.NoRole
	case slices.Max(roles) == programs.Checks: // One target that must see no placeholder decides for all.
		return slices.Min(roles)
	}
	return slices.Max(roles)
}

// targetRole returns what making one target does with .env.
func targetRole(t task.Task, includesEnv bool, depth int) programs.Role {
	role, onlyChecks := scriptRole(t.Code, t.Dir, depth)
	isCheck := programs.CheckVerbs.Has(programs.Family(t.Name)) || onlyChecks && len(t.Prerequisites) == 0
	switch {
	case role == programs.Acts:
		return role
	case isCheck && !mentionsBuild(t.Name+" "+strings.Join(t.Prerequisites, " ")+"\n"+t.Code):
		return programs.Checks
	case includesEnv && needsNoSecret(t, depth):
		return programs.Checks // make only has to be able to read the file.
	case includesEnv:
		return programs.Loads
	case role == programs.Checks:
		return programs.NoRole // The target does more than check, and that part must see no placeholder.
	}
	return role
}

// needsNoSecret reports whether a target is sure to use no secret: it names no variable that is one, and runs only
// programs that take no setting from their environment. A chore may run any program that has no login.
func needsNoSecret(t task.Task, depth int) bool {
	isChore := programs.ChoreTargets.Has(programs.Family(t.Name))
	if secret.HasStandIn(t.Code) || !isChore && (t.IsPartial || strings.TrimSpace(t.Code) == "") {
		return false
	}
	return !slices.ContainsFunc(shell.Analyze(t.Code, shell.Options{Dir: t.Dir}).Commands, func(c *shell.Command) bool {
		name, operands := c.Target()
		switch {
		case mayCopyEnvFile(c), usesSecretVariable(c):
			return true
		case len(c.Args) == 0, programs.TakesNoSettings(name, operands), commandRole(c, depth+1) == programs.Checks:
			return false
		case isChore:
			return programs.FindTool(c.Name, nil) != nil && !programs.NodeManagers.Has(c.Name)
		}
		return true
	})
}

// usesSecretVariable reports whether c has the shell expand a variable that may be a secret.
func usesSecretVariable(c *shell.Command) bool {
	return slices.ContainsFunc(slices.Concat(c.Args, c.Env), func(w shell.Word) bool {
		return slices.ContainsFunc(w.Vars, func(name string) bool {
			return secret.Name(name) || strings.HasSuffix(name, "URL")
		})
	})
}

// mayCopyEnvFile reports whether c names an env file, or copies the directory that has one.
// The copy would hold placeholders.
func mayCopyEnvFile(c *shell.Command) bool {
	named := shell.Texts(c.Own())
	for _, r := range c.Redirects {
		named = append(named, r.Path.Text)
	}
	return slices.ContainsFunc(named, func(path string) bool {
		return isEnvFile(path) || c.Name == "cp" && filepath.Clean(path) == "."
	})
}

func isEnvFile(path string) bool {
	const templates words.List = ".example .sample .template .dist"
	name := filepath.Base(path)
	return (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")) && !templates.Has(filepath.Ext(name))
}
