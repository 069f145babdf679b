package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/audit"
	"guard/internal/config"
	"guard/internal/term"
)

const logUsage = `Usage: guard log [--since D] [--json] [--exit-code] [-f]

Shows what guard denied or asked about, oldest first. Entries are kept for at least 90 days.

    --since D      only the last 30m, 12h or 7d, or since a date such as 2026-03-01
    --json         print one JSON object for each entry
    --exit-code    exit 3 if there is any entry, so that an unattended job can fail
    -f             keep printing new entries

Examples:
    guard log --since 2h
    guard log --since "$started" --exit-code
    guard log --json | jq -r .rule
`

// followEvery is how often -f looks for new entries.
const followEvery = 200 * time.Millisecond

// statusStopped is for --exit-code. It differs from 1 and 2, which say that the log could not be shown.
const statusStopped exitStatus = 3

// logOptions say which entries to print, and how.
type logOptions struct {
	since  time.Time
	asJSON bool
	follow bool
}

func runLog(args []string) error {
	var options logOptions
	flags := flag.NewFlagSet("log", flag.ContinueOnError)
	flags.Func("since", "", func(s string) (err error) {
		options.since, err = parseSince(s)
		return err
	})
	asJSON := flags.Bool("json", false, "")
	exitCode := flags.Bool("exit-code", false, "")
	follow := flags.Bool("f", false, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	options.asJSON, options.follow = *asJSON, *follow
	user, err := loadUserEngine()
	if err != nil {
		return err
	}
	cfg := user.Config
	if cfg.Log == "" {
		return fmt.Errorf("the log is switched off\nremove enabled = false from [log] in %s", cfg.OwnerFile())
	}
	if *exitCode { // An empty log proves nothing if no entry could have been written.
		if err := audit.CheckWritable(cfg.Log); err != nil {
			return fmt.Errorf("the log cannot be written, so it may lack what was stopped: %w", err)
		}
	}
	shown, err := printLog(cfg, options)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w\nthe log is unreadable inside guard's sandbox: run guard log in another terminal", err)
	case err != nil:
		return err
	case shown == 0 && !options.asJSON:
		fmt.Println("Nothing was stopped.")
	case shown > 0 && *exitCode:
		return statusStopped
	}
	return nil
}

// printLog prints the log's entries, and returns how many there were.
// When it follows the log, it returns only once nobody reads its output.
func printLog(cfg *config.Config, options logOptions) (shown int, err error) {
	reader := audit.NewReader(cfg.Log, options.since)
	defer reader.Close()
	out := bufio.NewWriter(os.Stdout)
	show := func(e audit.Entry) error {
		shown++
		if options.asJSON {
			return audit.Encode(out, e)
		}
		return printEntry(out, e, cfg.Dirs.Short(e.Cwd))
	}
	for more := true; more; {
		readErr := reader.Read(show)
		if err := cmp.Or(readErr, out.Flush()); err != nil {
			return shown, err
		}
		more = options.follow && outputStaysOpen(followEvery)
	}
	if reader.Damaged > 0 {
		printError(fmt.Errorf("damaged lines skipped in %s: %d", cfg.Log, reader.Damaged))
	}
	return shown, nil
}

// outputStaysOpen waits for a while. It returns false at once if the program that reads standard output
// closes it, as head does.
func outputStaysOpen(wait time.Duration) bool {
	// Even with no event asked for, poll(2) reports an error or a hang-up. A signal only cuts the wait short.
	fds := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	_, _ = unix.Poll(fds, int(wait.Milliseconds()))
	events := fds[0].Revents
	if events&unix.POLLNVAL != 0 { // macOS cannot poll a terminal, and says so without waiting.
		time.Sleep(wait)
	}
	return events&(unix.POLLERR|unix.POLLHUP) == 0
}

// parseSince reads the value of --since: a number of days, a duration or a date.
func parseSince(s string) (time.Time, error) {
	const day = 24 * time.Hour
	number, inDays := strings.CutSuffix(s, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		return time.Now().Add(-time.Duration(days) * day), nil
	}
	if d, err := time.ParseDuration(s); err == nil && d >= 0 {
		return time.Now().Add(-d), nil
	}
	for _, layout := range [...]string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, s, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("write 30m, 12h, 7d or a date such as 2026-03-01")
}

// printEntry prints an entry for a person to read. dir is its working directory, as it should be shown.
func printEntry(w io.Writer, e audit.Entry, dir string) error {
	const sessionPrefix = 8 // how many characters of a session's ID are shown
	verdict := colourOf(e.Verdict).paint(fmt.Sprintf("%-4s", term.Safe(e.Verdict)))
	call := fmt.Sprintf("%-16s  %s in %s, session %.*s", e.Rule, e.Tool, dir, sessionPrefix, e.Session)
	heading := e.Time.Local().Format(time.DateTime) + "  " + verdict + "  " + term.Safe(call)
	lines := []string{heading, term.Safe(e.Reason)}
	if !strings.Contains(e.Reason, e.Detail) {
		lines = append(lines, term.Safe(e.Detail))
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n    "))
	return err
}
