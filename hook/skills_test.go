package hook_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"guard/hook"
	"guard/hook/codex"
	"guard/hook/hooktest"
)

func TestSkillIsFoundByEitherName(t *testing.T) {
	for _, row := range []struct {
		dir, text string
		want      bool
	}{
		{"deploy", "No front matter.", true},
		{"team/ops/Deploy", "---\nname: other\n---\n", true},
		{"release", "---\nname: deploy\n---\n", true},
		{"release", "\ufeff---\r\ndescription: x\r\nname:  'Deploy'  # short\r\n---\r\n", true},
		{"release", "---\nname: >-\n  deploy\n---\n", true},
		{"release", "---\nname: deploy-all\n---\nname: deploy\n", false},
		{"release", "No front matter.", false},
	} {
		h := hooktest.NewHome(t, codex.Agent{})
		h.Write("skills/"+row.dir+"/SKILL.md", row.text)
		if found := hook.SkillFiles([]string{"deploy"}, []string{h.Dirs.Home}); len(found) == 1 != row.want {
			t.Errorf("%s with %q: found %q", row.dir, row.text, found)
		}
	}
}

func TestSkillIsFoundThroughSymlinksThatLoop(t *testing.T) {
	h := hooktest.NewHome(t, codex.Agent{})
	h.Write("shared/SKILL.md", "No front matter.")
	h.Write("skills/.keep", "")
	for link, target := range map[string]string{"a": "../shared", "deploy": "../shared", "loop": ".", "up": "../skills"} {
		if err := os.Symlink(target, filepath.Join(h.Dirs.Home, "skills", link)); err != nil {
			t.Fatal(err)
		}
	}
	found := hook.SkillFiles([]string{"deploy"}, []string{h.Dirs.Home})
	if !slices.Equal(found, []string{filepath.Join(h.Dirs.Home, "skills/deploy/SKILL.md")}) {
		t.Errorf("found %q", found)
	}
}
