//go:build linux

package landlock

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/testenv"
	"guard/landlock/plantest"
)

func TestLandlockAlone(t *testing.T) {
	abi, _ := abiVersion()
	testenv.Need(t, abi >= truncateABI, "Landlock ABI 3")
	dir, plan := plantest.NewTree(t)
	if err := os.Link(dir+"/secret", dir+"/alias"); err != nil {
		t.Fatal(err)
	}
	backend := &Backend{kind: kindLandlock, abi: abi}
	_, err := backend.Enter(plan, func() error {
		plantest.Check(t, dir, plantest.Errnos{
			plantest.ReadSecret:      unix.EACCES,
			plantest.ReadThroughLink: unix.EACCES,
			plantest.ReadInStore:     unix.EACCES,
			plantest.WriteSecret:     unix.EACCES,
			plantest.TruncateSecret:  unix.EACCES,
			plantest.LinkSecret:      unix.EXDEV,
			plantest.RemoveSecret:    unix.EACCES,
			plantest.ReadView:        unix.EACCES,
			plantest.WriteView:       unix.EACCES,
			plantest.WriteFrozen:     unix.EACCES,
			plantest.CreateInFrozen:  unix.EACCES,
			plantest.MovePinned:      unix.EACCES,
			plantest.CreateSibling:   unix.EACCES,
		})
		if err := plantest.Open(dir+"/alias", unix.O_RDONLY); !errors.Is(err, unix.EACCES) {
			t.Errorf("read a hidden file through a hard link: %v", err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	plantest.Check(t, dir, nil)
}
