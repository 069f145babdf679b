// Package consent keeps what the user has agreed to.
//
//   - An approval carries one Yes from the hook to guard exec.
//   - An agreement is a Yes that covers a program for the rest of a session.
//   - A stop is no consent. It notes what needed a file, so that the user is asked in time.
//   - A request waits for a Yes from another terminal, where an agent cannot ask.
//   - Trust lets a script or a command use secrets for good.
//   - Allowed findings are the scanner's false alarms. They are beside guard's settings, which a confined
//     command can read but not change. A finding's ID is a hash, never the value.
package consent
