package rules

import (
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// destroys take down infrastructure, or the state that describes it.
var destroys = [...]pattern{
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "destroy"}}, unless: "plan"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "apply"}}, flags: "-destroy --destroy"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "state"}, {is: "rm push"}}, unless: "-dry-run"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "workspace"}, {is: "delete"}}},
	{programs: "pulumi", sub: []operand{{is: "destroy down"}}},
	{programs: "cdk cdktf vagrant helmfile", sub: []operand{{is: "destroy"}}},
	{programs: "serverless sls sst", sub: []operand{{is: "remove"}}},
	{programs: "azd", sub: []operand{{is: "down"}}},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "apply"}}, flags: "-replace --replace"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "force-unlock destroy-all"}}},
	{programs: "kubeadm k3sup", sub: []operand{{is: "reset"}}},
	{programs: "k3s-uninstall.sh k3s-agent-uninstall.sh rke2-uninstall.sh"},
	{programs: "zappa", sub: []operand{{is: "undeploy"}}},
	{programs: "chalice skaffold", sub: []operand{{is: "delete"}}},
	{programs: "kamal", sub: []operand{{is: "remove"}}},
}

// syncs make a destination match a source.
var syncs = [...]pattern{
	{programs: "aws", sub: []operand{{is: "s3"}, {is: "sync"}}, flags: "--delete"},
	{programs: "gsutil", sub: []operand{{is: "rsync"}}, flags: "-d -dr -rd"},
	{programs: "gcloud", sub: []operand{{is: "rsync"}}, flags: "--delete-unmatched-destination-objects"},
	{programs: "azcopy az", sub: []operand{{is: "sync"}}, flags: "--delete-destination"},
	{programs: "mc s3cmd s5cmd", sub: []operand{{is: "mirror sync"}}, flags: "--remove --delete --delete-removed"},
	{programs: "rclone", sub: []operand{{is: "sync bisync"}}, unless: "-n"},
	{programs: "deck", sub: []operand{{is: "sync"}}},
	{programs: "argocd", sub: []operand{{is: "sync"}}, flags: "--prune --replace --force"},
	{programs: "b2", sub: []operand{{is: "sync"}}, flags: "--delete"},
}

// deletes are the destructive commands that [serviceDelete] does not find.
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
	{programs: "rclone", sub: []operand{{is: "dedupe"}}, unless: "-n list rename"},
	{programs: "rclone", sub: []operand{{is: "cleanup"}}, unless: "-n"},
	{programs: "kopia", sub: []operand{{is: "expire"}}, flags: "--delete"},
	{programs: "restic", sub: []operand{{is: "rewrite"}}, flags: "--forget", unless: "-n"},
	{programs: "duplicity", sub: []operand{{startsWith: "remove-", is: "cleanup"}}, flags: "--force"},
	{programs: "pgbackrest wal-g barman", sub: []operand{{is: "expire stanza-delete delete"}}},
	{programs: "aws", sub: []operand{{is: "close-account release-address release-hosts schedule-key-deletion"}}},
	{programs: "stripe", sub: []operand{{is: "cancel void_invoice"}}},
	{programs: "stripe", sub: []operand{{is: "refunds"}, {is: "create"}}},
	{programs: "gh", sub: []operand{{is: "issue repo"}, {is: "transfer"}}},
	{programs: "hub", sub: []operand{{is: "delete"}}},
	{programs: "gitlab-ctl", sub: []operand{{is: "cleanse"}}},
	{programs: "nomad", sub: []operand{{is: "stop"}}, flags: "-purge --purge"},
	{programs: "docker podman", sub: []operand{{is: "stack service secret"}, {is: "rm remove down"}}},
	{programs: "docker", sub: []operand{{is: "swarm"}, {is: "leave"}}, flags: "-f --force"},
	{programs: "virsh", sub: []operand{{is: "undefine vol-delete vol-wipe pool-delete snapshot-delete"}}},
	{programs: "qm pct", sub: []operand{{is: "destroy delsnapshot"}}},
	{programs: "nodetool", sub: []operand{{is: "decommission removenode assassinate clearsnapshot"}}},
	{programs: "cargo gem", sub: []operand{{is: "yank"}}, unless: "--undo"},
	{programs: "dotnet", sub: []operand{{is: "nuget"}, {is: "delete"}}},
	{programs: "gpg gpg2", flags: "--delete-secret-keys --delete-secret-key --delete-secret-and-public-key"},
}

// replaces put something else in the place of data, a key or a remote's history, and keep no copy.
var replaces = [...]pattern{
	{programs: "etcdctl etcdutl consul nomad vault bao", sub: []operand{{is: "snapshot"}, {is: "restore"}}},
	{programs: "heroku", sub: []operand{{is: "pg:backups:restore pg:copy pg:credentials:rotate"}}},
	{programs: "gcloud", sub: []operand{{is: "sql"}, {is: "backups instances"}, {is: "restore restore-backup"}}},
	{programs: "wrangler", sub: []operand{{is: "time-travel"}, {is: "restore"}}},
	{programs: "zfs qm pct", sub: []operand{{is: "rollback"}}},
	{programs: "virsh", sub: []operand{{is: "snapshot-revert"}}},
	{programs: "vault bao", sub: []operand{{is: "operator"}, {is: "rekey"}}, unless: "-status -cancel"},
	{programs: "az", sub: []operand{{is: "keys key credential"}, {is: "renew regenerate"}}},
	{programs: "aws", sub: []operand{{is: "secretsmanager"}, {is: "put-secret-value rotate-secret"}}},
	{programs: "aws", sub: []operand{{is: "secretsmanager"}, {is: "update-secret"}}, flags: "--secret-string"},
	{programs: "bq", sub: []operand{{is: "load query"}}, flags: "--replace", unless: "--dry_run"},
	{programs: "bq", sub: []operand{{is: "cp"}}, flags: "-f --force", unless: "-a --append_table"},
	{programs: "algolia", sub: []operand{{is: "indices"}, {is: "move copy"}}},
	{programs: "gh", sub: []operand{{is: "repo"}, {is: "sync"}}, flags: "--force"},
	{programs: "gh", sub: []operand{{is: "release"}, {is: "upload"}}, flags: "--clobber"},
}

// publishes release a package. npm, twine, gem and cargo are not here, since guard asks before they get their login.
var publishes = [...]pattern{
	{programs: "mvn mvnw", sub: []operand{{is: "deploy deploy:deploy deploy:deploy-file release:perform"}}},
	{
		programs: "gradle gradlew sbt",
		sub:      []operand{{is: "publish publishPlugins publishSigned publishToSonatype publishToMavenCentral"}},
		unless:   "-m",
	},
	{programs: "dotnet", sub: []operand{{is: "nuget"}, {is: "push"}}},
	{programs: "mix", sub: []operand{{is: "hex.publish"}}},
	{programs: "dart flutter", sub: []operand{{is: "pub"}, {is: "publish"}}, unless: "-n"},
	{programs: "pod", sub: []operand{{is: "trunk"}, {is: "push"}}},
}

// infrastructure checks commands that delete something in a cloud, a cluster or another service.
func (x *check) infrastructure() {
	c := x.cmd
	x.remoteCopy()
	if tool := hostedTool(c); tool != nil && isInstalledTool(tool, c) {
		c = tool
	}
	switch {
	case matchAny(destroys[:], c):
		x.report(InfraDestroy, x.it()+" would destroy infrastructure or its state")
	case matchAny(syncs[:], c):
		x.report(InfraSync, x.it()+" would delete whatever the destination has and the source lacks")
	case matchAny(deletes[:], c), serviceDelete(c), deletesByArgument(c):
		x.report(InfraDelete, x.it()+" would delete something in a service or cluster")
	case deletesRecords(c):
		x.report(InfraDelete, x.it()+" would delete DNS records")
	case matchAny(replaces[:], c):
		x.report(InfraReplace, x.it()+" would replace what a service or a machine has now")
	case matchAny(publishes[:], c):
		x.report(InfraPublish, x.it()+" would publish a release")
	case deletesVolumes(c):
		x.report(InfraVolume, x.it()+" would delete container volumes")
	case httpDelete(c):
		x.report(InfraHTTP, x.it()+" would ask a service to delete something")
	}
}

// isInstalledTool tells a tool that host runs, as in "yarn cdk", from one of the project's own scripts.
func isInstalledTool(tool, host *shell.Command) bool {
	hasExtension := strings.Contains(tool.Name, ".")
	isPath := strings.Contains(tool.Args[0].Text, "/")
	return !hasExtension && (!isPath || host.Name == "java") // A jar is always given by its path.
}

// deletesByArgument reports whether c has no deleting verb, but a document or a setting that asks for a delete.
func deletesByArgument(c *shell.Command) bool {
	switch c.Name {
	case "aws": // Route 53 takes its changes as JSON, and S3 deletes the objects that a lifecycle rule expires.
		return mentions(c, `"DELETE"`) || mentions(c, "put-bucket-lifecycle") && mentions(c, "Expiration")
	case "ansible":
		return mentions(c, "state=absent") && !shell.Syntax{}.Parse(c.Own()).Has("-C --check")
	}
	return false
}

// deletesRecords reports whether c is nsupdate with a delete among its instructions.
func deletesRecords(c *shell.Command) bool {
	return c.Name == "nsupdate" && words.List("delete del").HasAny(strings.Fields(c.Stdin.Text))
}

// deletesVolumes reports whether c removes a container engine's volumes.
func deletesVolumes(c *shell.Command) bool {
	if !words.List("docker podman nerdctl docker-compose podman-compose").Has(c.Name) || c.Inner > 0 {
		return false
	}
	const values = "-H --host --context --file -p --project-name --profile --project-directory --env-file --filter"
	f := shell.Syntax{Values: values}.Parse(c.Own())
	switch {
	case harmlessRun(f):
		return false
	case f.Operand(0) == "volume":
		return words.List("rm remove prune").Has(f.Operand(1))
	case f.Operand(0) == "system":
		return f.Operand(1) == "reset" || f.Operand(1) == "prune" && f.Has("--volumes")
	}
	return words.List("down rm").HasAny(shell.Texts(f.Operands)) && f.Has("-v --volumes")
}
