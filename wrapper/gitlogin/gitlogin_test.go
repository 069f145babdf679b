package gitlogin

import (
	"strings"
	"testing"

	"guard/internal/git"
)

func TestLFSSource(t *testing.T) {
	for _, tt := range []struct {
		args, source string
		known        bool
	}{
		{args: "config --includes -l", known: true},
		{args: "config --includes -l -f .lfsconfig", source: "-f .lfsconfig", known: true},
		{args: "config -l --blob HEAD:.lfsconfig", source: "--blob HEAD:.lfsconfig", known: true},
		{args: "config -l -z"},
		{args: "-c a=b config -l"},
	} {
		source, known := LFSSource(git.Parse("", strings.Fields(tt.args)))
		if strings.Join(source, " ") != tt.source || known != tt.known {
			t.Errorf("%s: got %q, %t", tt.args, source, known)
		}
	}
}

func TestOnlyTheUserChoosesWhoGetsALogin(t *testing.T) {
	for _, tt := range []struct {
		setting setting
		refused bool
	}{
		{setting: setting{key: "credential.helper", value: "!./mine"}, refused: true},
		{setting: setting{key: "credential.helper", value: "!./mine", trusted: true}},
		{setting: setting{key: "credential.helper", value: "store"}},
		{setting: setting{key: "http.https://example.org.proxy", value: "localhost"}, refused: true},
		{setting: setting{key: "http.proxy", value: "localhost", trusted: true}},
	} {
		if _, err := (Config{}).overrides([]setting{tt.setting}); (err != nil) != tt.refused {
			t.Errorf("%+v: got %v", tt.setting, err)
		}
	}
}
