package programs

import "guard/internal/words"

// A Manager is a package manager. Installing and publishing take different logins.
type Manager struct {
	Names words.List
	// VerbGroup may stand before the verb, as in "yarn npm publish".
	VerbGroup string

	// Fetches are the verbs that download from a registry. FetchesBare says that a call with no verb does too.
	Fetches     words.List
	FetchesBare bool
	// ReadsRC says that every call reads rc files such as .npmrc, which hold the logins among the settings.
	ReadsRC bool
	// Installer is the tool whose credential fetching takes, for a manager without such files.
	Installer string

	// Publishes are the verbs that change a registry. They take the credential of the tool Publisher.
	Publishes words.List
	Publisher string
}

const (
	// NodeManagers run the scripts of a package.json.
	NodeManagers words.List = "npm pnpm yarn bun"
	// NodeLaunchers run a program from node_modules, and RunBinaries are those that take its name for a verb.
	NodeLaunchers words.List = NodeManagers + " npx bunx pnpx"
	RunBinaries   words.List = "pnpm yarn bun"
	// Shimmed are the programs, besides the tools, that ask the supervisor even when a script starts them.
	Shimmed words.List = "npm npx pnpm yarn bun pip pip3 uv poetry twine gem pytest"
	// IndexVars point pip and its peers at another index than PyPI.
	IndexVars words.List = "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX"
)

const (
	nodeFetches words.List = "install i ci add update up upgrade dedupe outdated audit " +
		"view info show search ping whoami fetch"
	nodePublishes words.List = "publish unpublish deprecate dist-tag owner access"
)

var managers = [...]Manager{
	{
		Names:       "npm pnpm bun npx",
		Fetches:     nodeFetches,
		FetchesBare: true,
		ReadsRC:     true,
		Publishes:   nodePublishes,
		Publisher:   "npm",
	},
	{
		Names:       "yarn",
		VerbGroup:   "npm",
		Fetches:     nodeFetches,
		FetchesBare: true,
		ReadsRC:     true,
		Publishes:   nodePublishes,
		Publisher:   "npm",
	},
	{
		Names:     "pip pip3 uv",
		Fetches:   "install download wheel index add sync lock update pip",
		Installer: "pip",
		Publishes: "publish",
		Publisher: "pypi",
	},
	{
		Names:     "poetry",
		Fetches:   "install add remove sync lock update show search",
		Installer: "poetry",
		Publishes: "publish",
		Publisher: "pypi",
	},
	{Names: "gem", Publishes: "push yank owner", Publisher: "gem"},
	{Names: "twine", Publishes: "upload", Publisher: "pypi"},
	{Names: "cargo", Publishes: "publish yank owner", Publisher: "cargo"},
}

// FindManager returns the row for a program, or nil.
func FindManager(name string) *Manager {
	for i := range managers {
		if managers[i].Names.Has(name) {
			return &managers[i]
		}
	}
	return nil
}

// Verb returns the subcommand among a call's operands, or "" if there is none.
func (m *Manager) Verb(operands []string) string {
	switch {
	case len(operands) == 0:
		return ""
	case len(operands) > 1 && m.VerbGroup != "" && operands[0] == m.VerbGroup:
		return operands[1]
	}
	return operands[0]
}

// Downloads reports whether a call with these operands fetches from a registry.
func (m *Manager) Downloads(operands []string) bool {
	if len(operands) == 0 {
		return m.FetchesBare
	}
	return m.Fetches.Has(m.Verb(operands))
}
