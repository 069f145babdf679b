// Package undo keeps what a command is about to destroy, and brings it back.
//
// A [Recorder] follows one call of an agent. It is told of each removal, rename and write just before it happens,
// as a [sandbox.Observer], or it takes a [Recorder.Snapshot] where nothing can tell it. It hard-links a file that
// is about to go, and copies one that is about to change. [Store.Calls] lists the records, and a [Restorer]
// brings one back.
//
// Keeping never fails a command. What could not be kept is only counted, and named in the [Report].
//
// # The store
//
//	ID/journal    what the call was, then a line for each entry (journal.go); the first line has the format's version
//	ID/BLOB       an entry's content (blob.go)
//	ID/BLOB.z     the same once it has been compacted: a directory of numbered, compressed chunks (chunk.go)
//	ID/summary    totals, written when the call has ended (settle.go)
//	chunks/       a hard link to each chunk, named by its hash, so that blobs share what they have in common
//	to-compact/   the IDs of the records whose large blobs are still plain (compact.go)
//	by-session/   when each session's calls ran, which tells its files from the user's (session.go)
//	usage         the store's size as last counted, and when (space.go)
//
// Only one process adds to a record. It completes a blob before it appends the entry, and appends the entry before
// the command goes on. A line that was cut short does not parse, and an entry whose blob is missing does not count.
// So a kill or a full disk leaves a record that is shorter, but never wrong. A shared flock on the journal says
// that the record is in use.
package undo
