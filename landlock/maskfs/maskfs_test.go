//go:build linux

package maskfs

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The sizes are those of the structs in the kernel's include/uapi/linux/fuse.h.
func TestMessagesHaveTheKernelsSizes(t *testing.T) {
	for name, sizes := range map[string][2]int{
		"fuse_in_header":  {binary.Size(inHeader{}), 40},
		"fuse_out_header": {binary.Size(outHeader{}), 16},
		"fuse_init_out":   {binary.Size(initOut{}), 64},
		"fuse_entry_out":  {binary.Size(entryOut{}), 128},
		"fuse_attr_out":   {binary.Size(attrOut{}), 104},
		"fuse_open_out":   {binary.Size(openOut{}), 16},
		"fuse_statfs_out": {binary.Size(statfsOut{}), 80},
		"fuse_direntplus": {binary.Size(dirent{}), 152},
	} {
		if sizes[0] != sizes[1] {
			t.Errorf("%s has %d bytes, want %d", name, sizes[0], sizes[1])
		}
	}
}

func TestAStandInGivesWhatTheGateSays(t *testing.T) {
	testenv.Need(t, Available() == nil, "the FUSE device")
	if !testenv.InNamespace(t) {
		return
	}
	const others = 300 // more names than fit in one reply
	store, mountPoint := t.TempDir(), t.TempDir()
	check(t, os.WriteFile(store+"/key", []byte("real"), 0o600))
	for i := range others {
		check(t, os.WriteFile(fmt.Sprint(store, "/other-", i), nil, 0o600))
	}
	fs, err := Mount(mountPoint)
	check(t, err)
	defer func() { _ = unix.Unmount(mountPoint, unix.MNT_DETACH) }()
	standIn := mountPoint + "/" + fs.Add(store, true)

	real := sandbox.Answer{Outcome: sandbox.RealContent}
	for _, tt := range []struct {
		script string
		answer sandbox.Answer
		want   string // how the output ends
	}{
		{script: "cat key", want: "Permission denied\n"},
		{script: "cat key", answer: sandbox.Answer{Outcome: sandbox.Missing}, want: "No such file or directory\n"},
		{script: "cat key", answer: sandbox.Answer{Outcome: sandbox.OtherContent, Content: "longer"}, want: "longer"},
		{script: "echo x > key", answer: real, want: "Permission denied\n"},
		{script: "rm -f key", answer: real, want: "Read-only file system\n"},
		{script: "cat key", answer: real, want: "real"},
		{script: "stat -c '%s %a' key; ls | wc -l", want: fmt.Sprintf("4 600\n%d\n", others+1)},
	} {
		fs.SetGate(func(sandbox.Open) sandbox.Answer { return tt.answer })
		out, _ := exec.Command("sh", "-c", `cd "$0" && `+tt.script, standIn).CombinedOutput()
		if !strings.HasSuffix(string(out), tt.want) {
			t.Errorf("%s with %v: got %q, want %q", tt.script, tt.answer, out, tt.want)
		}
	}
}
