package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// A colour is a terminal's code for one. All are of one length, so that columns stay aligned.
type colour string

const (
	plain  colour = "39"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// paint colours text that goes to standard output, if that is a terminal and the user has not said no.
func (c colour) paint(text string) string {
	if os.Getenv("NO_COLOR") != "" || !takesEscapes(os.Stdout) {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// colourOf returns the colour for a verdict, or for the status of a check.
func colourOf(word string) colour {
	switch word {
	case "ok", "none":
		return green
	case "warning", "ask":
		return yellow
	case "failed", "deny":
		return red
	}
	return plain
}

func painted(word string) string { return colourOf(word).paint(word) }

func takesEscapes(f *os.File) bool { return os.Getenv("TERM") != "dumb" && isTerminal(f) }

func isTerminal(f *os.File) bool {
	_, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ)
	return err == nil
}
