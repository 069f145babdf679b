// Package git is the one place that knows git.
//
//   - [WorkTree], [Dir], [CommonDir] and [Locate] find a repository without starting git.
//   - A [Runner] starts git, confined or not.
//   - A [Repo] asks git what a repository holds that exists nowhere else.
package git
