package shell

import "slices"

// Producers returns the commands whose output, directly or through a pipe, is part of the words.
func Producers(list []Word) (found []*Command) {
	for _, w := range list {
		found = append(found, w.From...)
	}
	for i := 0; i < len(found); i++ {
		for _, w := range append(slices.Clone(found[i].Args), found[i].Stdin) {
			for _, c := range w.From {
				if !slices.Contains(found, c) {
					found = append(found, c)
				}
			}
		}
	}
	return found
}
