package config

import (
	"strconv"
	"strings"
	"time"
)

// An undoTable is [undo].
type undoTable struct {
	Enabled *bool   `toml:"enabled"`
	MaxSize *string `toml:"max_size"`
	MaxDays *uint16 `toml:"max_days"`
}

const (
	wantSize = `a size in quotes, such as "500MB" or "2GB"`
	wantDays = "a number of days, at least 1"
)

// applyUndo applies [undo]. A project's file can set none of it, since one store serves all projects.
func (f *file) applyUndo(t undoTable) {
	if t.Enabled != nil && f.mayLoosen("undo.enabled", "undo.enabled") {
		f.Undo.Enabled = *t.Enabled
	}
	if t.MaxSize != nil && f.mayLoosen("undo.max_size", "undo.max_size") {
		f.Undo.MaxSize = parseSize(*t.MaxSize)
		if f.Undo.MaxSize <= 0 {
			f.fail("undo.max_size", "undo.max_size must be %s", wantSize)
		}
	}
	if t.MaxDays != nil && f.mayLoosen("undo.max_days", "undo.max_days") {
		f.Undo.MaxAge = time.Duration(*t.MaxDays) * 24 * time.Hour
		if f.Undo.MaxAge == 0 {
			f.fail("undo.max_days", "undo.max_days must be %s", wantDays)
		}
	}
}

// parseSize returns the bytes that a text such as "1.5 GB" stands for, or 0.
func parseSize(text string) int64 {
	text = strings.ToUpper(strings.TrimSpace(text))
	for i, unit := range [...]string{"KB", "MB", "GB", "TB"} {
		number, found := strings.CutSuffix(text, unit)
		if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); found && err == nil && n < 1e6 {
			return int64(n * float64(int64(1)<<(10*(i+1))))
		}
	}
	return 0
}
