package doctor

import (
	"fmt"
	"strings"

	"guard/internal/fsys"
)

// AppArmorProfile returns the commands that let program make a user namespace, on a machine that restricts those.
func AppArmorProfile(program string) string {
	if on, _ := fsys.Read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); on != "1\n" {
		return ""
	}
	program, _ = fsys.Resolve(program)
	return appArmorProfile(program)
}

func appArmorProfile(program string) string {
	// What would end the string or start a pattern is matched by a wildcard instead.
	pattern := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`"\*[]{}^@,`, r) {
			return '?'
		}
		return r
	}, program)
	return fmt.Sprintf(`for the faster mounts back end, run:
sudo tee /etc/apparmor.d/guard <<'END'
abi <abi/4.0>,
include <tunables/global>
profile guard "%s" flags=(unconfined) {
  userns,
}
END
sudo apparmor_parser -r /etc/apparmor.d/guard
`, pattern)
}
