package wrapper_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// alive reports whether a process is there and is not a zombie.
func alive(pid string) bool {
	if runtime.GOOS == "darwin" {
		state, err := exec.Command("/bin/ps", "-o", "state=", "-p", pid).Output()
		return err == nil && !strings.Contains(string(state), "Z")
	}
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
