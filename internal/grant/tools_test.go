package grant

import (
	"errors"
	"os"
	"strings"
	"testing"

	"guard/internal/policy"
)

func TestVetFindsTheSubcommand(t *testing.T) {
	home := t.TempDir()
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err = errors.Join(err, os.Mkdir(home+"/.kube", 0o700)); err != nil {
		t.Fatal(err)
	}
	p := &Planner{Policy: policy.New(dirs, policy.Extra{}), Env: func(string) (string, bool) { return "", false }}
	for command, seesKube := range map[string]bool{
		"kubectl --request-timeout 5s get pods": true, "kubectl -v 6 --as admin get pods": true, "kubectl some-plugin get": false,
		"helm --kube-context a list": true, "helm -n a install plugin chart": true, "helm --kube-context a plugin install x": false,
		"aws eks update-kubeconfig --name c": true, "aws eks list-clusters": false, "aws --profile a eks update-kubeconfig": true,
		"aws eks update-kubeconfig --dry-run": false, "aws eks update-kubeconfig --dr": false, "aws s3 sync . s3://a --exclude eks --exclude update-kubeconfig": false,
		"aws eks update-kubeconfig --name file://" + home + "/.kube/config": false,
	} {
		argv := strings.Fields(command)
		g, _, _ := p.Vet(p.Tool(argv[0]), Call{Args: argv[1:], Dir: home + "/proj"})
		if got := g.Opens(policy.Match{Kind: policy.Store, Tool: "kubectl"}); got != seesKube {
			t.Errorf("%s sees the kubeconfig: %v", command, got)
		}
	}
}
