package doctor

import (
	"strings"
	"testing"
)

func TestAppArmorProfileKeepsAPathText(t *testing.T) {
	got := appArmorProfile("/home/a b/\"*\nEND\n/guard")
	const header = `profile guard "/home/a b/???END?/guard" flags=(unconfined) {`
	if !strings.Contains(got, header) || strings.Count(got, "\nEND\n") != 1 {
		t.Errorf("got:\n%s", got)
	}
}
