// Package wrapper is guard exec: it runs a command confined, and is otherwise invisible.
// This directory holds the conformance suite, which tests the built program under every back end.
//
// Four kinds of process take part in a call, and each has a package:
//
//   - caller is the guard exec that the user or the agent starts. It starts a supervisor, relays signals
//     and the terminal, and exits with the command's status.
//   - supervisor makes the sandboxes, filters the output, and runs whatever needs more than its sandbox gives.
//     It stays for as long as anything that the command started does.
//   - toolshim stands in for a tool on the PATH of a confined command, and asks the supervisor to run it.
//   - gitshim stands in for git. It steers git round secret files, and has each push scanned.
//
// They share protocol (the messages between them), process (starting and awaiting programs),
// platform (what differs between Linux and macOS) and environ (lists of variables).
//
// The supervisor's parts are call (what is known about the call), sandboxes (what each one hides, and starting
// a command in it), watch (files that are saved meanwhile), output (the filter), hints (why a command failed),
// opens (what a program gets when it opens a protected file),
// script (the agent's shell script), gitlogin (git's https logins) and pushscan (the verdict on a push).
package wrapper
