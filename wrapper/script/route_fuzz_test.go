package script

import (
	"regexp"
	"strings"
	"testing"
)

// Routing only inserts guard's words, and leaves every other byte of the command.
func FuzzRoute(f *testing.F) {
	f.Add("cd a && npm start | tail; (A=1 exec npm start)\r\n", "npm start")
	f.Add("echo \"$(./run `./run`)\" <<E\n$(./run)\nE", "./run")
	inserted := regexp.MustCompile(`__guard\d+ |/guard exec -- `)
	f.Fuzz(func(t *testing.T, command, source string) {
		routed, _ := route(command, []string{source}, "/guard")
		if !strings.Contains(command, "guard") && inserted.ReplaceAllString(routed, "") != command {
			t.Errorf("%q becomes %q", command, routed)
		}
	})
}
