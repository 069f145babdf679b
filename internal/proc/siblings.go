package proc

import (
	"slices"
	"time"
)

// StartedWith returns the other session leaders that the parent of pid has started within a time before or after it.
func StartedWith(pid int, within time.Duration) ([]int, error) {
	table, err := processTable()
	i := slices.IndexFunc(table, func(p process) bool { return p.pid == pid })
	if i < 0 {
		return nil, err
	}
	var siblings []int
	for _, p := range table {
		isSibling := p.parent == table[i].parent && p.pid != pid
		if isSibling && p.session == p.pid && time.Duration(p.started-table[i].started).Abs() <= within {
			siblings = append(siblings, p.pid)
		}
	}
	return siblings, nil
}
