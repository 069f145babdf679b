package sandboxes

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/wrapper/calltest"
	"guard/wrapper/environ"
)

// A fixture is a set that has no back end, and protects a .env and gh's token.
type fixture struct {
	*Set
	dotenv, ghToken string
}

func newFixture(t *testing.T, script string, can sandbox.Capabilities) fixture {
	c := calltest.New(t, script, "API_TOKEN="+calltest.Secret)
	calltest.Can(c, can)
	f := fixture{
		dotenv:  calltest.Write(t, c, ".env", "PORT=1\nAPI_KEY="+calltest.Secret+"\n"),
		ghToken: calltest.Write(t, c, "~/.config/gh/hosts.yml", "oauth_token: "+calltest.Secret+"\n"),
	}
	f.Set = NewSet(c, nil, nil, nil)
	f.AddFound([]policy.Match{policy.ProjectFile(f.dotenv, policy.Dotenv)})
	return f
}

func TestAPlanHidesAllButTheGrant(t *testing.T) {
	f := newFixture(t, "true", sandbox.Capabilities{})
	gh := grant.Grant{Tools: []string{"gh"}}
	keptHidden := &Sandbox{Grant: gh, KeepHidden: map[string]bool{f.ghToken: true}}
	for name, tt := range map[string]struct {
		sb     *Sandbox
		hidden []string
	}{
		"nothing":     {sb: &Sandbox{}, hidden: []string{f.ghToken, f.dotenv}},
		"masked":      {sb: Granting(grant.Grant{Masked: true}), hidden: []string{f.ghToken, f.dotenv}},
		"a file":      {sb: Granting(grant.Grant{Paths: []string{f.dotenv}}), hidden: []string{f.ghToken}},
		"a tool":      {sb: Granting(gh), hidden: []string{f.dotenv}},
		"kept hidden": {sb: keptHidden, hidden: []string{f.ghToken, f.dotenv}},
	} {
		if got := f.planFor(tt.sb).Files; !slices.Equal(got, tt.hidden) {
			t.Errorf("%s: the plan hides %q, want %q", name, got, tt.hidden)
		}
	}
}

func TestAViewHoldsNoSecret(t *testing.T) {
	f := newFixture(t, "true", sandbox.Capabilities{Views: true})
	views := f.planFor(Granting(grant.Grant{Masked: true})).Views
	if len(views) != 1 || !strings.HasPrefix(views[0].Content, "PORT=1\nAPI_KEY=guard-masked") {
		t.Errorf("got %q", views)
	}
}

func TestVariablesFollowTheGrant(t *testing.T) {
	f := newFixture(t, "true", sandbox.Capabilities{})
	get := func(g grant.Grant, name string) string { return environ.Get(f.Variables(Granting(g), nil), name) }
	if got := get(grant.Grant{}, "API_TOKEN"); got != "" {
		t.Errorf("with no grant, the token is %q", got)
	}
	if got := get(grant.Grant{Vars: []string{"API_TOKEN"}}, "API_TOKEN"); got != calltest.Secret {
		t.Errorf("with a grant, the token is %q", got)
	}
	// Without views, the entries of the .env come as variables.
	for _, name := range []string{"API_TOKEN", "API_KEY"} {
		if got := get(grant.Grant{Masked: true}, name); !strings.HasPrefix(got, "guard-masked") {
			t.Errorf("masked, %s is %q", name, got)
		}
	}
}

func TestAFixedPlanAllowsOnlyTheCopiesThatItHides(t *testing.T) {
	f := newFixture(t, "guard env copy .env named.env", sandbox.Capabilities{})
	sb := new(Sandbox)
	sb.plan = f.planFor(sb)
	f.hideNamedCopies(sb)
	f.running["token"] = sb
	if err := f.CheckCopy(f.dotenv, f.call.Dir+"/named.env"); err != nil {
		t.Errorf("the copy that the script names: %v", err)
	}
	if err := f.CheckCopy(f.dotenv, f.call.Dir+"/other.env"); err == nil {
		t.Error("another copy is allowed, though the running command could read it")
	}
}
