package programs

import "sync/atomic"

// A lookup finds a program's row in one table, and remembers its latest answers. The tables have no index, since
// building one would slow every start, and a check asks about the same few names many times.
type lookup[Row any] struct {
	latest [32]atomic.Pointer[answer[Row]]
}

type answer[Row any] struct {
	name string
	row  *Row // nil if the table has none
}

// find returns what search gives for name.
func (l *lookup[Row]) find(name string, search func() *Row) *Row {
	if name == "" {
		return nil
	}
	slot := &l.latest[(len(name)+int(name[0]))%len(l.latest)]
	if known := slot.Load(); known != nil && known.name == name {
		return known.row
	}
	row := search()
	slot.Store(&answer[Row]{name: name, row: row})
	return row
}
