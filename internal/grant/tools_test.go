package grant

import (
	"strings"
	"testing"

	"guard/internal/policy"
)

func TestVetGivesTheKubeconfig(t *testing.T) {
	p, project := newPlanner(t, nil)
	for command, want := range map[string]bool{
		"kubectl -v 6 --as admin get pods":       true,
		"kubectl some-plugin get":                false,
		"helm --kube-context a list":             true,
		"helm --kube-context a plugin install x": false,

		"aws eks update-kubeconfig --name c":    true,
		"aws --profile a eks update-kubeconfig": true,
		"aws eks list-clusters":                 false,
		"aws eks update-kubeconfig --dry-run":   false,
		"aws eks update-kubeconfig --dr":        false,

		"aws s3 sync . s3://a --exclude eks --exclude update-kubeconfig":             false,
		"aws eks update-kubeconfig --name file://" + p.Policy.Home + "/.kube/config": false,
	} {
		argv := strings.Fields(command)
		g, _, _ := p.Vet(p.Tool(argv[0]), Call{Args: argv[1:], Dir: project})
		if got := g.Opens(policy.Match{Kind: policy.Store, Tool: "kubectl"}); got != want {
			t.Errorf("%s sees the kubeconfig: %v", command, got)
		}
	}
}

func TestSteers(t *testing.T) {
	p, _ := newPlanner(t, map[string]string{"PATH": "/opt/bin"})
	home := p.Policy.Home
	for path, want := range map[string]string{
		home + "/.ssh/config":      "ssh",
		home + "/.ssh/known_hosts": "",
		home + "/.gitconfig":       "git",
		"/opt/bin/git":             "git",
		"/opt/bin/aws":             "aws",
		"/opt/other/aws":           "",
	} {
		if got := p.Steers(path); got != want {
			t.Errorf("%s steers %q, want %q", path, got, want)
		}
	}
}
