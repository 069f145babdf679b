package sandbox

// Capabilities says what a back end can do, and where a command has to be helped round its limits.
// Callers decide by these fields. A back end's name is only for showing to the user.
//
// The zero value describes a back end that denies access by path and has no side effects, as Seatbelt does.
type Capabilities struct {
	// Views is true if the back end can show a file with other content (see [View]).
	// Otherwise a file is either readable as it is, or denied.
	Views bool

	// SeesOpens is true if the back end asks the plan's [Gate] at each open of a hidden file.
	SeesOpens bool

	// SwapsFiles is true if what the gate shows in place of a file has another inode than stat gives for the path.
	SwapsFiles bool

	// KillsOpeners is true if the back end can kill a process as it opens a file (see [Plan.Fatal]).
	// It does not tell the supervisor, and the process's parent goes on.
	KillsOpeners bool

	// DeniesNewSiblings is true if a file that a command creates beside a protected path, or beside a directory
	// above one, cannot be opened until the next command. Nothing in those directories can be removed.
	DeniesNewSiblings bool

	// ReadsProcessMemory is true if the back end has to read a process's memory to serve its file calls.
	// In a container, root may not read another user's, so a program that changes its user cannot open files there.
	ReadsProcessMemory bool

	// UnmapsRoot is true if commands run in a user namespace that does not map root,
	// so that root's files appear to belong to nobody. ssh refuses such configuration files.
	UnmapsRoot bool

	// ConnectsByOpen is true if a confined command reaches the supervisor by opening a special path,
	// and false if it has to connect to a Unix socket.
	ConnectsByOpen bool

	// Fallback is true if the back end is in use only because the supervisor was refused a mount namespace,
	// or the FUSE device. Allowing those would give the user a faster one.
	Fallback bool
}
