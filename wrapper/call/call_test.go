package call_test

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/scan"
	"guard/internal/secret"
	"guard/wrapper/call"
	"guard/wrapper/calltest"
)

func TestSecretVariablesAreWithheldAtEveryLevel(t *testing.T) {
	const token = "API_TOKEN=" + calltest.Secret
	c := calltest.New(t, "true", "PORT=1", token)
	if !slices.Equal(c.Env, []string{"PORT=1"}) || !slices.Equal(c.Withheld, []string{token}) {
		t.Fatalf("commands get %q, and not %q", c.Env, c.Withheld)
	}
	// A sandbox that was given the value, or its placeholder, does not pass it on. One that it set itself stays.
	placeholder := "API_TOKEN=" + secret.StandIn(calltest.Secret)
	got := c.WithoutSecrets([]string{token, placeholder, "API_TOKEN=own"})
	if !slices.Equal(got, []string{"API_TOKEN=own"}) {
		t.Errorf("a further sandbox gets %q", got)
	}
}

func TestTrustedPathHasNothingThatACommandCanWrite(t *testing.T) {
	c := calltest.New(t, "true")
	users := c.Policy.Home + "/bin"
	t.Setenv("PATH", strings.Join([]string{c.Dir + "/bin", users, ".", "", c.Policy.Data + "/shims", "/usr/bin"}, ":"))
	if got := c.TrustedPath(); got != "/usr/bin:"+users {
		t.Errorf("got %s", got)
	}
}

func TestRetry(t *testing.T) {
	for script, want := range map[string]string{
		"npm run 'a b' 2>/dev/null | tail -3": "npm run 'a b'",
		"guard exec --masked -- make":         "make",
		"PROFILE=work aws s3 ls":              "env 'PROFILE=work' aws s3 ls",
		"make >log":                           "bash -c 'make >log'",
		"make && make test":                   "bash -c 'make && make test'",
	} {
		if got := calltest.New(t, script).Retry(); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestMessagesHoldNoTokenAndStayShort(t *testing.T) {
	if got := call.CommandLine([]string{"curl", "-u", calltest.Token()}); strings.Contains(got, calltest.Token()) {
		t.Errorf("got %s", got)
	}
	if got := call.CommandLine([]string{"echo", strings.Repeat("a ", 100)}); got != "echo ..." {
		t.Errorf("got %s", got)
	}

	c := calltest.New(t, "git push")
	stopped := call.StoppedSend{Findings: make([]scan.Finding, scan.MostShown+2), ListsAll: "guard scan --push"}
	reason := c.ReportStopped(c.Engine, stopped).Reason
	if !strings.Contains(reason, "\nand 2 more, which guard scan --push lists\n") {
		t.Errorf("got %s", reason)
	}
}
