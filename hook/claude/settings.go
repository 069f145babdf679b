package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
	"guard/internal/shell"
)

// Settings is the part of one settings file that guard reads.
type Settings struct {
	DisableAllHooks       *bool                  `json:"disableAllHooks"`
	AllowManagedHooksOnly bool                   `json:"allowManagedHooksOnly"`
	Hooks                 map[string][]HookGroup `json:"hooks"`
	Env                   struct {
		ShellPrefix *string `json:"CLAUDE_CODE_SHELL_PREFIX"`
	} `json:"env"`
	Permissions struct {
		Allow                 []string `json:"allow"`
		Ask                   []string `json:"ask"`
		Deny                  []string `json:"deny"`
		AdditionalDirectories []string `json:"additionalDirectories"`
	} `json:"permissions"`
	Sandbox struct {
		Enabled                  *bool    `json:"enabled"`
		AllowUnsandboxedCommands *bool    `json:"allowUnsandboxedCommands"`
		ExcludedCommands         []string `json:"excludedCommands"`
		Filesystem               struct {
			AllowWrite []string `json:"allowWrite"`
			DenyRead   []string `json:"denyRead"`
		} `json:"filesystem"`
	} `json:"sandbox"`
}

// A HookGroup is the hooks that run for the tools that Matcher names, or for all.
type HookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []Hook `json:"hooks"`
}

// A Hook is one entry of a [HookGroup].
type Hook struct {
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args"`
	Timeout   float64  `json:"timeout"`
	OnFailure string   `json:"onFailure"`
}

// UserFile is the settings file for all of a user's projects.
func UserFile(dirs policy.Dirs) string { return filepath.Join(userDir(dirs), "settings.json") }

// LocalFile is a project's settings file that is not committed.
func LocalFile(project string) string {
	return filepath.Join(project, ".claude", localFileName)
}

const localFileName = "settings.local.json"

// Files lists the settings files that apply in a project, each overriding those before it.
func Files(dirs policy.Dirs, project string) []string { return settingsFiles(userDir(dirs), project) }

// settingsFiles is [Files] for the client's own directory.
func settingsFiles(userDir, project string) []string {
	managed := managedDir()
	dropIns, _ := filepath.Glob(managed + "/managed-settings.d/*.json")
	files := []string{
		filepath.Join(userDir, "settings.json"), filepath.Join(project, ".claude", "settings.json"), LocalFile(project),
	}
	return append(append(slices.Compact(files), managed+"/managed-settings.json"), dropIns...)
}

const bom = "\ufeff"

// Read reads one settings file. A missing or empty file has no settings.
func Read(path string) (Settings, error) {
	data, err := install.ReadFile(path)
	if err != nil {
		return Settings{}, err
	}
	return decode(path, data)
}

func decode(path string, data []byte) (s Settings, err error) {
	err = jsonedit.Decode(title, path, data, &s)
	return s, err
}

// A settingsText is the content of a settings file. Most calls need only to search that, and not to decode it.
type settingsText struct{ path, text string }

// settingsTexts returns the settings that apply to the event. They are read once.
func (c *handler) settingsTexts() []settingsText {
	if c.settings == nil {
		for _, path := range Files(c.Dirs, c.project) {
			text, _ := fsys.Read(path) // The client ignores a file that it cannot read.
			c.settings = append(c.settings, settingsText{path: path, text: text})
		}
	}
	return c.settings
}

// mayEnableSandbox reports whether the file may switch the client's own sandbox on.
func (f settingsText) mayEnableSandbox() bool {
	return strings.Contains(f.text, `sandbox"`) && strings.Contains(f.text, `enabled"`)
}

// matchesWholeCommands reports whether the settings may match on a command's whole text,
// which any rewrite would stop them from doing.
func (f settingsText) matchesWholeCommands(guard string) bool {
	if !strings.Contains(f.text, "excludedCommands") && !hasCompoundRule(f.text) {
		return false // nearly always, and without decoding
	}
	s, _ := decode(f.path, []byte(f.text))
	rules := slices.Concat(s.Permissions.Allow, s.Permissions.Ask, s.Permissions.Deny)
	// The rules for guard itself only look compound, if its path has a bracket or an ampersand in it.
	own := "Bash(" + escapeRule(shell.Quote(guard)) + " "
	rules = slices.DeleteFunc(rules, func(rule string) bool { return strings.HasPrefix(rule, own) })
	return len(s.Sandbox.ExcludedCommands) > 0 || slices.ContainsFunc(rules, hasCompoundRule)
}

// hasCompoundRule reports whether text may hold a Bash rule that spans more than one simple command.
func hasCompoundRule(text string) bool {
	for {
		_, rest, ok := strings.Cut(text, "Bash(")
		if !ok {
			return false
		}
		var rule string
		rule, text, _ = strings.Cut(rest, ")")
		if strings.ContainsAny(rule, "|&;<>`(\n") || strings.Contains(rule, `\n`) || strings.Contains(rule, `\u`) {
			return true
		}
	}
}
