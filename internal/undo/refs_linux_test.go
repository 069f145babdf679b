package undo_test

import (
	"regexp"
	"testing"
)

func TestPackingRefsDestroysNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.Sh("git branch topic/side && git tag -am one v1")
	w.ok("rm notes.txt")
	for _, script := range []string{"git gc -q", "git commit -qam second", "git gc -q", "git commit -qm third --allow-empty; git gc -q"} {
		w.ok(script)
	}
	w.want(w.ok("guard undo"), `^Brought back 1 file .*\n +notes.txt\n$`)
	w.want(w.Sh("git log --format=%s"), "^third\nsecond\nfirst\n$")

	w.ok("git branch -qD topic/side; git tag -d v1; git gc -q")
	w.ok("guard undo")
	w.want(w.Sh("git show -s --format=%s topic/side HEAD; git tag"), "^first\nthird\nv1\n$")
}

func TestUndoLeavesLaterCommits(t *testing.T) {
	on(t, append(observing[:1:1], blind[0]), func(t *testing.T, w *world) {
		w.repository()
		w.ok("rm notes.txt; git commit -qam second")
		w.ok("git commit -qm third --allow-empty")
		out := w.ok("guard undo")
		w.want(w.Read("notes.txt")+w.Sh("git log --format=%s; git status -suno"), "^notes\nthird\nsecond\nfirst\n$")
		if w.isObserved() {
			w.want(out, "To take them back too: ")
			w.ok(regexp.MustCompile("To take them back too: (.*)").FindStringSubmatch(out)[1])
			w.want(w.Sh("git log --format=%s"), "^first\n$")
		}
	})
}

func TestUndoLeavesRefsThatWerePackedLater(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.Sh("git branch side && git gc -q")
	w.ok("git branch -qD side")
	w.ok("git commit -qam second; git gc -q")
	w.want(w.ok("guard undo"), "git has moved them since")
	w.want(w.Sh("git log --format=%s"), "^second\nfirst\n$")
}

func TestPackedBranchGoesBack(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.repository()
		w.Sh("git commit -qm second --allow-empty && git gc -q")
		w.ok("git reset -q --hard HEAD~")
		w.ok("guard undo")
		w.want(w.Sh("git log --format=%s; git status -suno"), "^second\nfirst\n M src/a.txt\n$")
	})
}

func TestStartingTheHistoryAgainIsALoss(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.want(w.ok("rm -rf .git && git init -q"), `removed or emptied \d+ files in .git`)
}
