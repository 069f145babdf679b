package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

const kubectlValues words.List = "-n --namespace --context --cluster --kubeconfig --user --as -s --server --token -o --output -l --selector -f --filename -c --container"

var destroys = [...]pattern{
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "destroy"}}, unless: "plan"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "apply"}}, flags: "-destroy --destroy"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "state"}, {is: "rm push"}}, unless: "-dry-run"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "workspace"}, {is: "delete"}}},
	{programs: "pulumi", sub: []operand{{is: "destroy down"}}},
	{programs: "cdk cdktf vagrant helmfile", sub: []operand{{is: "destroy"}}},
	{programs: "serverless sls sst", sub: []operand{{is: "remove"}}},
	{programs: "azd", sub: []operand{{is: "down"}}},
}

// syncs make a destination match a source.
var syncs = [...]pattern{
	{programs: "aws", sub: []operand{{is: "s3"}, {is: "sync"}}, flags: "--delete"},
	{programs: "gsutil", sub: []operand{{is: "rsync"}}, flags: "-d -dr -rd"},
	{programs: "gcloud", sub: []operand{{is: "rsync"}}, flags: "--delete-unmatched-destination-objects"},
	{programs: "azcopy az", sub: []operand{{is: "sync"}}, flags: "--delete-destination"},
	{programs: "mc s3cmd s5cmd", sub: []operand{{is: "mirror sync"}}, flags: "--remove --delete --delete-removed"},
	{programs: "rclone", sub: []operand{{is: "sync"}}, unless: "-n"},
	{programs: "deck", sub: []operand{{is: "sync"}}},
}

// deletes are the destructive commands that the general rule for service CLIs does not find.
var deletes = [...]pattern{
	{programs: "helm", sub: []operand{{is: "uninstall delete del un"}}, unless: "plugin repo"},
	{programs: "kubectl oc", sub: []operand{{is: "apply"}}, flags: "--prune"},
	{programs: "kubectl oc", sub: []operand{{is: "replace"}}, flags: "--force"},
	{programs: "gh glab", sub: []operand{{is: "repo"}, {is: "archive"}}},
	{programs: "gitlab-rake gitlab-backup", sub: []operand{{is: "gitlab:backup:restore restore"}}},
	{programs: "vault bao", sub: []operand{{is: "secrets auth audit"}, {is: "disable"}}},
	{programs: "borg", sub: []operand{{is: "compact recreate"}}},
	{programs: "stripe", sub: []operand{{is: "roll"}}},
	{programs: "npm pnpm", sub: []operand{{is: "unpublish"}}},
	{programs: "zfs zpool btrfs", sub: []operand{{is: "destroy delete"}}},
	{programs: "lvremove vgremove pvremove"},
}

// services are the CLIs whose subcommands act on something remote or stored.
// Programs whose names end in ctl or cli count too.
const services words.List = "aws gcloud gsutil bq az azcopy oci ibmcloud hcloud linode scw openstack sam amplify copilot eb firebase " +
	"fly heroku vercel netlify railway render supabase wrangler fastly turso pscale atlas pulumi kops kind minikube k3d argocd argo flux velero " +
	"gh glab tea circleci gitlab-runner buildkite-agent rclone restic borg kopia mc s3cmd s5cmd b2 " +
	"vault bao consul nomad op doppler infisical nats rpk confluent rabbitmqadmin influx temporal databricks " +
	"stripe square twilio algolia newrelic datadog-ci pd splunk deck flipt unleash split auth0"

const (
	deletingVerbs words.List = "delete deletefile del rm rb remove destroy purge prune terminate drop wipe clear forget " +
		"deregister unregister revoke untag reset"
	// plainVerbs end the search for a verb: what follows them is a name or a text.
	plainVerbs words.List = "get list ls describe show view status create add put set cp copy mv search find install edit update " +
		"comment clone checkout download upload invoke pub publish send query dev"
	// localNouns are the CLI's own settings, or what is trivially put back.
	localNouns words.List = "config configure configurations alias extension extensions components plugin plugins cache label completion"
)

func (x *check) infrastructure() {
	c := x.cmd
	if tool := hostedTool(c); tool != nil && !strings.Contains(tool.Name, ".") && (c.Name == "java" || !strings.Contains(tool.Args[0].Text, "/")) {
		c = tool
	}
	switch {
	case matchAny(destroys[:], c):
		x.report(InfraDestroy, x.it()+" would destroy infrastructure or its state")
	case matchAny(syncs[:], c):
		x.report(InfraSync, x.it()+" would delete whatever the destination has and the source lacks")
	case matchAny(deletes[:], c) || serviceDelete(c):
		x.report(InfraDelete, x.it()+" would delete something in a service or cluster")
	case deletesVolumes(c):
		x.report(InfraVolume, x.it()+" would delete container volumes")
	case httpDelete(c):
		x.report(InfraHTTP, x.it()+" would ask a service to delete something")
	}
}

// serviceDelete is the general rule: a service's CLI whose verb is a deleting one.
func serviceDelete(c *shell.Command) bool {
	switch {
	case len(c.Args) < 2:
		return false
	case c.Name == "kubectl" || c.Name == "oc":
		f := shell.Syntax{Values: kubectlValues}.Parse(c.Own())
		return words.List("delete drain").Has(f.Operand(0)) && !harmlessRun(f) && !f.Has("-h")
	case strings.HasPrefix(c.Name, "kafka-"):
		f := shell.Syntax{}.Parse(c.Own())
		return !harmlessRun(f) && (f.Has("--delete --remove --delete-offsets --reset-offsets") || strings.Contains(c.Name, "delete"))
	}
	const notServices words.List = "systemctl journalctl sysctl launchctl nerdctl redis-cli valkey-cli nmcli simctl pactl bluetoothctl resolvectl"
	// A path such as ./mycli is the project's own program, being tried out.
	named := words.List("ctl cli").Any(c.Name, strings.HasSuffix) && (c.Name == c.Args[0].Text || strings.HasSuffix(c.Args[0].Text, ".jar"))
	if !services.Has(c.Name) && (!named || notServices.Has(c.Name)) {
		return false
	}
	f := shell.Syntax{Values: "--profile --region --project --output --query --repo --name --title --body -R -n -s"}.Parse(c.Own())
	if harmlessRun(f) || c.Args[len(c.Args)-1].Text == "-h" {
		return false
	}
	const maxSubcommands = 6
	for i, w := range f.Operands[:min(len(f.Operands), maxSubcommands)] {
		if plainVerbs.Has(w.Text) || localNouns.Has(w.Text) {
			break
		}
		if strings.ContainsAny(w.Text, "/. =") {
			continue
		}
		// delete-bucket, batch-delete-image, delete_vhost, apps:destroy
		parts := strings.FieldsFunc(w.Text, func(r rune) bool { return r == '-' || r == '_' || r == ':' })
		if len(parts) > 0 && plainVerbs.Has(parts[0]) {
			break
		}
		// Further on, such a word is more likely a name: a branch called remove-flag.
		verb := len(parts) == 1 || i == 0 || i == 1 && c.Name == "aws" || w.Text == "delete-batch"
		if verb && deletingVerbs.HasAny(parts) || w.Text == "schedule-key-deletion" {
			return true
		}
	}
	return c.Name == "aws" && slices.ContainsFunc(c.Args, func(w shell.Word) bool { return strings.Contains(w.Text, `"DELETE"`) })
}

func deletesVolumes(c *shell.Command) bool {
	if !words.List("docker podman nerdctl docker-compose podman-compose").Has(c.Name) || c.Inner > 0 {
		return false
	}
	f := shell.Syntax{Values: "-H --host --context --file -p --project-name --profile --project-directory --env-file --filter"}.Parse(c.Own())
	operands := shell.Texts(f.Operands)
	switch {
	case harmlessRun(f):
		return false
	case f.Operand(0) == "volume":
		return words.List("rm remove prune").Has(f.Operand(1))
	case f.Operand(0) == "system":
		return f.Operand(1) == "reset" || f.Operand(1) == "prune" && f.Has("--volumes")
	}
	return words.List("down rm").HasAny(operands) && f.Has("-v --volumes")
}

// httpDelete reports a request that deletes, unless it goes to what is probably the project's own server.
func httpDelete(c *shell.Command) bool {
	if c.Name == "gh" || c.Name == "glab" || c.Name == "az" {
		f := shell.Syntax{Values: "-X --method -m"}.Parse(c.Own())
		method, _ := f.Value("-X --method -m")
		return words.List("api rest").Has(f.Operand(0)) && strings.EqualFold(method.Text, "delete")
	}
	if !words.List("curl wget http https xh").Has(c.Name) {
		return false
	}
	f := webSyntax(c.Name).Parse(c.Own())
	method, _ := f.Value("-X --request --method")
	urls := slices.Concat(f.Operands, f.Values("--url"))
	if words.List("DELETE POST PUT PATCH GET").Has(strings.ToUpper(f.Operand(0))) {
		method, urls = urls[0], urls[1:min(2, len(urls))]
	}
	posts := strings.EqualFold(method.Text, "post") || f.Has("-d --data --json")
	return slices.ContainsFunc(urls, func(url shell.Word) bool {
		path, _, _ := strings.Cut(strings.ToLower(url.Text), "?")
		deleting := strings.EqualFold(method.Text, "delete") || posts && strings.Contains(path[strings.LastIndexByte(path, '/')+1:], "delete")
		return deleting && !ownServer(path)
	})
}

// ownServer reports a loopback URL, other than at the usual port of a data store.
func ownServer(url string) bool {
	const storePorts words.List = "9200 7700 5984 6333 8108 8983 15672"
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	host, _, _ := strings.Cut(url, "/")
	host = host[strings.LastIndexByte(host, '@')+1:]
	port := ""
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host, port = host[:i], host[i+1:]
	}
	local := host == "" || words.List("localhost 127.0.0.1 0.0.0.0 [::1]").Has(host) || strings.HasSuffix(host, ".localhost")
	return local && !storePorts.Has(port)
}
