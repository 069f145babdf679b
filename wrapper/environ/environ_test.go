package environ

import (
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	env := []string{"A=1", "AB=", "A=2=3"}
	for _, tt := range []struct {
		got  []string
		want string
	}{
		{got: With(env, "A=4"), want: "AB= A=4"},
		{got: Without(env, "AB"), want: "A=1 A=2=3"},
		{got: Missing(env, []string{"AB=5", "B=6"}), want: "B=6"},
		{got: []string{Get(env, "A")}, want: "2=3"},
		{got: env, want: "A=1 AB= A=2=3"},
	} {
		if got := strings.Join(tt.got, " "); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}
