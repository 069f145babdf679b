package sandbox

// An Observer is told of each system call in a sandbox that could destroy or move a file, while that call waits.
// It cannot refuse the call, and does not learn whether it succeeds. Several threads may call it at once.
type Observer interface {
	// Removing comes before a file, a symlink or an empty directory is removed.
	Removing(Place)
	// Writing comes before a file is opened for writing, or its length is changed.
	// If truncates is false, the program may never write to it.
	Writing(file Place, truncates bool)
	// Renaming comes before a file or directory is renamed.
	Renaming(from, to Place, mode RenameMode)
}

// A Place is a name in the file system, which need not be in use.
type Place struct {
	// Path is absolute, and has no symlink before its last element.
	Path string
	// Dir and Name lead to the same name as the sandbox sees it, where a mask may cover the real file.
	// They are arguments for fstatat(2), valid until the observer returns. With an empty Name, Dir is the file itself.
	Dir  int
	Name string
}

// A RenameMode says what a rename does if its new name is in use.
type RenameMode uint8

const (
	Replace   RenameMode = iota // the file of that name is removed
	NoReplace                   // the rename fails
	Exchange                    // the two files swap their names
)
