package programs

import "guard/internal/words"

// A Fallback keeps a program working, logged out, that fails if it finds its store and cannot read it.
// Where the store is hidden, a variable points the program at an empty one of guard's.
type Fallback struct {
	// Owners name the stores, as the policy's table does.
	Owners words.List
	// Program, if set, has to be installed for the fallback to be of use.
	Program  string
	Variable string
	// File and Content are the empty store. If File is "", the variable names a directory.
	File, Content string
	// Settings is a file beside the real store that the program has to find in that directory.
	Settings string
}

// Fallbacks has a row for each such program.
var Fallbacks = [...]Fallback{
	{Owners: "hf", Variable: "HF_TOKEN_PATH", File: "token"},
	{Owners: "poetry", Variable: "POETRY_CONFIG_DIR", Settings: "config.toml"},
	{Owners: "podman docker", Program: "podman", Variable: "REGISTRY_AUTH_FILE", File: "auth.json", Content: "{}"},
}

// A Rewriter is a program that writes its store anew at every start, even for --version, and fails if it cannot.
// It has no variable of its own for the store's place, so it is given another XDG_CONFIG_HOME.
type Rewriter struct {
	Program string // also the owner of the store
	Dir     string // the directory in XDG_CONFIG_HOME that holds the store
}

// Rewriters has a row for each such program.
var Rewriters = [...]Rewriter{
	{Program: "firebase", Dir: "configstore"},
	{Program: "netlify", Dir: "netlify"},
}
