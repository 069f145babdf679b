package rules

import (
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// This is the general rule for the CLIs of services: it looks for a deleting verb among the subcommands.

// services are the CLIs whose subcommands act on something remote or stored. See also [isServiceCLI].
const services words.List = "aws gcloud gsutil bq az azcopy oci ibmcloud hcloud linode scw openstack " +
	"sam amplify copilot eb firebase fly heroku vercel netlify railway render supabase wrangler fastly " +
	"turso pscale atlas pulumi kops kind minikube k3d argocd argo flux velero " +
	"gh glab tea circleci gitlab-runner buildkite-agent rclone restic borg kopia mc s3cmd s5cmd b2 " +
	"vault bao consul nomad op doppler infisical nats rpk confluent rabbitmqadmin influx temporal databricks " +
	"stripe square twilio algolia newrelic datadog-ci pd splunk deck flipt unleash split auth0 " +
	"cilium linkerd kamel kn tkn kapp operator-sdk crossplane dapr skupper rancher " +
	"civo vultr exo aliyun yc upcloud cf juju dokku caprover convox porter kinsta koyeb neon convex " +
	"celery appwrite hasura ceph rados rbd radosgw-admin pulsar-admin kcadm.sh " +
	"sentry shopify contentful sanity okta cloudflared lxc incus multipass certbot snow dbt-cloud"

const (
	deletingVerbs words.List = "delete deletefile del rm rb remove destroy purge prune terminate drop wipe clear " +
		"forget deregister unregister revoke untag reset uninstall undeploy teardown erase truncate flush expunge " +
		"decommission obliterate nuke"
	// plainVerbs end the search for a verb: what follows them is a name or a text.
	plainVerbs words.List = "get list ls describe show view status create add put set cp copy mv search find " +
		"install edit update comment clone checkout download upload invoke pub publish send query dev"
	// localNouns end it too. They are the CLI's own settings, or what is trivially put back.
	localNouns words.List = "config configure configurations alias extension extensions components plugin plugins " +
		"cache label completion"
)

// notDeletes are the commands in which a deleting verb is a name, or acts only on the CLI's own login.
var notDeletes = [...]pattern{
	{programs: "gh", sub: []operand{{is: "workflow"}, {is: "run"}}},
	{programs: "az", sub: []operand{{is: "account"}, {is: "clear"}}},
}

// kubectlValues are the flags of kubectl and oc that take a value.
const kubectlValues words.List = "-n --namespace --context --cluster --kubeconfig --user --as -s --server --token " +
	"-o --output -l --selector -f --filename -c --container"

// serviceDelete reports whether c is a service's CLI with a deleting verb.
func serviceDelete(c *shell.Command) bool {
	switch {
	case len(c.Args) < 2:
		return false
	case c.Name == "kubectl" || c.Name == "oc":
		f := shell.Syntax{Values: kubectlValues}.Parse(c.Own())
		return kubectlDeletes(f) && !harmlessRun(f) && !f.Has("-h")
	case strings.HasPrefix(c.Name, "kafka-"):
		f := shell.Syntax{}.Parse(c.Own())
		deletes := f.Has("--delete --remove --delete-offsets --reset-offsets") || strings.Contains(c.Name, "delete")
		return deletes && !harmlessRun(f)
	case !isServiceCLI(c):
		return false
	}
	const values = "--profile --region --project --output --query --repo --name --title --body -R -n -s"
	f := shell.Syntax{Values: values}.Parse(c.Own())
	isDryRun := f.Has("-n") && words.List("rclone restic borg").Has(c.Name)
	if harmlessRun(f) || isDryRun || c.Args[len(c.Args)-1].Text == "-h" {
		return false
	}
	return !matchAny(notDeletes[:], c) && hasDeletingVerb(c.Name, f.Operands)
}

// kubectlDeletes reports whether kubectl, or one of its plug-ins, is told to delete something in the cluster.
func kubectlDeletes(f shell.Flags) bool {
	// After these, the next word is a name, or a verb that acts on the user's own machine.
	const others words.List = "get describe logs exec run attach port-forward cp explain auth help krew config plugin"
	pluginDeletes := !others.Has(f.Operand(0)) && words.List("delete destroy uninstall").Has(f.Operand(1))
	return words.List("delete drain").Has(f.Operand(0)) || pluginDeletes
}

// isServiceCLI reports whether c is one of the services, or is named like one, with "ctl" or "cli" at the end.
func isServiceCLI(c *shell.Command) bool {
	const notServices words.List = "systemctl journalctl sysctl launchctl nerdctl redis-cli valkey-cli nmcli " +
		"simctl pactl bluetoothctl resolvectl"
	if services.Has(c.Name) {
		return true
	}
	// A path such as ./mycli is the project's own program, being tried out.
	installed := c.Name == c.Args[0].Text || strings.HasSuffix(c.Args[0].Text, ".jar")
	return installed && words.List("ctl cli").Any(c.Name, strings.HasSuffix) && !notServices.Has(c.Name)
}

// hasDeletingVerb reports whether the first verb among a program's operands is one that deletes.
func hasDeletingVerb(program string, operands []shell.Word) bool {
	const maxSubcommands = 6
	for i, w := range operands[:min(len(operands), maxSubcommands)] {
		switch {
		case plainVerbs.Has(w.Text), localNouns.Has(w.Text):
			return false
		case w.Text == "delete-batch":
			return true
		case strings.ContainsAny(w.Text, "/. ="): // a path, a host or a text
			continue
		}
		// A verb may be a compound: delete-bucket, batch-delete-image, delete_vhost, apps:destroy.
		parts := strings.FieldsFunc(w.Text, func(r rune) bool { return r == '-' || r == '_' || r == ':' })
		if len(parts) > 0 && plainVerbs.Has(parts[0]) {
			return false
		}
		// Further on, a compound is more likely a name, such as a branch called remove-flag.
		isSecondVerb := program == "aws" || strings.HasPrefix(w.Text, "delete-")
		inVerbPosition := i == 0 || i == 1 && isSecondVerb
		if (inVerbPosition || len(parts) == 1) && deletingVerbs.HasAny(parts) {
			return true
		}
	}
	return false
}
