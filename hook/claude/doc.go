// Package claude is guard's adapter for Claude Code, which its comments call the client.
//
//   - [Answer] speaks the hook protocol: event.go decodes an event, and tools.go, shell.go, prompt.go,
//     session.go and reload.go each answer one kind.
//   - instructions.go and tracked.go close the roads on which the client sends a file without a tool call.
//   - [Install] and [Uninstall] edit the client's settings, and wiring.go says what they add.
//   - line.go is the line that guard puts before a command.
//   - [Predictor] knows what fails in the client's own sandbox.
//
// Little of what guard relies on is a documented contract. The end-to-end tests check each such behaviour
// against the real client, and wherever one changes, guard is meant to fail closed.
package claude
