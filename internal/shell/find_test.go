package shell

import "testing"

func TestFindMayMatch(t *testing.T) {
	for expression, want := range map[string]bool{
		`-name '.env*'`:                      true,
		`-iname .ENV -type f`:                true,
		`-path '*/app/*'`:                    true,
		`-mtime +3`:                          true,
		`! -mtime +3`:                        true,
		`\( -name '*.go' -o -name .env \)`:   true,
		`-exec cat {} + -name .env`:          true,
		`-exec expr 1 + 1 \; -name '*.go'`:   false,
		`-name '*.go'`:                       false,
		`-type d`:                            false,
		`-empty`:                             false,
		`-type f -not -name .env -mtime +30`: false,
	} {
		find := ParseFind(Analyze("find . "+expression, Options{}).Commands[0])
		if got := find.MayMatch("./app/.env", false); got != want {
			t.Errorf("find . %s may select ./app/.env: %v", expression, got)
		}
	}
}
