package main

import (
	"errors"
	"flag"
	"fmt"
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

const logUsage = `Usage: guard log [--since D] [--json] [-f]

Shows what guard denied or asked about, oldest first.

    --since D    only the last 30m, 12h or 7d, or since a date such as 2026-03-01
    --json       print one JSON object for each entry
    -f           keep printing new entries

Examples:
    guard log --since 2h
    guard log --json | jq -r .rule
`

const followEvery = 200 * time.Millisecond

func runLog(args []string) error {
	flags := flag.NewFlagSet("log", flag.ContinueOnError)
	var since time.Time
	flags.Func("since", "", func(s string) (err error) {
		since, err = parseSince(s)
		return err
	})
	asJSON := flags.Bool("json", false, "")
	follow := flags.Bool("f", false, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	cfg, err := loadOwnConfig()
	if err != nil {
		return err
	}
	if cfg.Log == "" {
		return fmt.Errorf("the log is switched off\nremove enabled = false from [log] in %s", config.UserFile(cfg.Dirs))
	}
	reader := audit.NewReader(cfg.Log)
	defer reader.Close()
	shown := 0
	for {
		entries, err := reader.Read()
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%w\nthe log is unreadable inside guard's sandbox: run guard log in another terminal", err)
		} else if err != nil {
			return err
		}
		for _, e := range entries {
			if e.Time.Before(since) {
				continue
			}
			if shown++; !*asJSON {
				err = printEntry(e, cfg.Dirs.Short(e.Cwd))
			} else {
				err = audit.Encode(os.Stdout, e)
			}
			if err != nil {
				return err
			}
		}
		if !*follow || readerLeaves(followEvery) {
			break
		}
	}
	if reader.Damaged > 0 {
		printError(fmt.Errorf("damaged lines skipped in %s: %d", cfg.Log, reader.Damaged))
	}
	if shown == 0 && !*asJSON {
		fmt.Println("Nothing was stopped.")
	}
	return nil
}

// readerLeaves waits, and reports whether the output has been closed, as head does.
func readerLeaves(wait time.Duration) bool {
	fds := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	_, _ = unix.Poll(fds, int(wait.Milliseconds())) // A signal only cuts the wait short.
	if fds[0].Revents&unix.POLLNVAL != 0 {          // macOS cannot poll a terminal.
		time.Sleep(wait)
	}
	return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}

func parseSince(s string) (time.Time, error) {
	const day = 24 * time.Hour
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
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

func printEntry(e audit.Entry, dir string) error {
	const sessionPrefix = 8
	verdict := colourOf(e.Verdict).paint(fmt.Sprintf("%-4s", term.Safe(e.Verdict)))
	call := fmt.Sprintf("%-16s  %s in %s, session %.*s", e.Rule, e.Tool, dir, sessionPrefix, e.Session)
	lines := []string{e.Time.Local().Format(time.DateTime) + "  " + verdict + "  " + term.Safe(call), term.Safe(e.Reason)}
	if !strings.Contains(e.Reason, e.Detail) {
		lines = append(lines, term.Safe(e.Detail))
	}
	_, err := fmt.Println(strings.Join(lines, "\n    "))
	return err
}
