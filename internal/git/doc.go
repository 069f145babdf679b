// Package git is the one place that knows git.
//
//   - [Parse] reads a git command line as git does, and [Command.Writes] says what it may change.
//   - [WorkTree], [Dir], [CommonDir] and [Locate] find a repository without starting git.
//   - A [Runner] starts git, confined or not.
//   - A [Repo] asks git what a repository holds that exists nowhere else.
//
// To ask about a further long option, add it to its subcommand's row in syntax.go,
// so that its abbreviations are understood too.
package git
