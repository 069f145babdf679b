package testenv

import (
	"fmt"
	"os/exec"
)

// Reachable copies a node_modules directory to where the tests' user can read it, by hard links if it can.
func Reachable(modules string) (string, error) {
	const script = `cp -al "$0" "$1" 2>/dev/null || { rm -rf "$1"; cp -a "$0" "$1"; }`
	to := Root() + "/node_modules"
	if out, err := exec.Command("sh", "-c", script, modules, to).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return to, nil
}
