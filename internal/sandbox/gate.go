package sandbox

// A Gate answers the opens of a plan's hidden files, under a back end that has [Capabilities.SeesOpens].
// The opener waits for the answer, so a gate that kills it first keeps it from running on.
//
// A gate may be called from several goroutines at once. It is never asked about the supervisor's own threads.
type Gate func(Open) Answer

// An Open is an attempt to open a hidden file.
type Open struct {
	Path   string // absolute and free of symlinks
	Thread int    // the ID of the thread that waits
	Writes bool   // the open could change the file, so it fails whatever the answer is
}

// An Answer is what an [Open] gets. The zero value refuses it.
type Answer struct {
	Outcome Outcome
	Content string // for [OtherContent]
}

// An Outcome is a kind of [Answer].
type Outcome uint8

const (
	Refused      Outcome = iota // the open fails with EACCES
	Missing                     // the open fails with ENOENT
	RealContent                 // the real file is opened, for reading
	OtherContent                // a read-only file that holds [Answer.Content] is opened
)
