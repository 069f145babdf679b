//go:build e2e

package e2e

import "testing"

// The client's sandbox gives commands made-up values for these, which its proxy replaces as a request leaves.
func TestMaskedCredentialsKeepWorking(t *testing.T) {
	t.Parallel()
	r := sandboxed(t, "proj", `, "network": {"allowedDomains": ["api.example.com"], "tlsTerminate": {}},
		"credentials": {"envVars": [{"name": "API_TOKEN", "mode": "mask"}],
			"files": [{"path": "~/.vault-token", "mode": "mask"}]}`)
	r.Env = append(r.Env, "API_TOKEN="+r.Secret(), "OTHER_TOKEN="+r.Secret())
	r.Plant("~/.vault-token", "%s")
	r.Write("look.sh", `echo "$API_TOKEN" | cut -c1-10; cut -c1-10 ~/.vault-token; echo "other: ${OTHER_TOKEN-unset}"`)
	r.install()
	s := r.run(bypass, bash("sh look.sh"), bash(`true -H "Authorization: Bearer $API_TOKEN" && echo sent`),
		bash(`true -H "Authorization: Bearer $OTHER_TOKEN"`))
	s.says(t, 0, "fake_value\nfake_value\nother: unset")
	s.says(t, 1, "sent")
	s.says(t, 2, "secret.variable")
}
