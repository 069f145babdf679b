package agent

// A DenyList is the paths that one of an agent's own files tells it not to read.
type DenyList struct {
	Source   string // the absolute path of that file
	Patterns []Pattern
}

// A Pattern names paths, with all that is below them. Of a list's patterns, the last that matches decides.
type Pattern struct {
	Base    string // an absolute directory
	Glob    string // below Base; ** stands for any number of directories
	OnlyDir bool   // it matches no file itself
	Negated bool   // it takes paths off the list again
}
