// Package landlock confines commands on Linux. It chooses the best back end that works on the machine:
//
//   - "mounts" masks protected files in a mount namespace (package mounts);
//   - "broker" does a command's file calls for it, through a seccomp listener (package broker);
//   - "landlock" denies protected files with Landlock rules alone (this package).
//
// Under the first two, a Landlock domain forbids mounting and reaching into other processes.
//
// Start the supervisor with each of [Ways] in turn, until [Open] succeeds in it. [Backend.Enter] then makes each
// sandbox on a thread of its own, which starts the command and ends. Mount namespaces, capabilities, seccomp filters
// and Landlock domains all belong to a thread, so the supervisor stays outside, and no helper program has to start.
//
// Not enforced: the network, signals, and daemons that a command can talk to.
package landlock

// ReserveProcs, unless nil, is called when a busy broker needs GOMAXPROCS to be at least n to run at full speed.
// Tuning the runtime is left to the main program, which sets this before it calls [Open].
var ReserveProcs func(n int)
