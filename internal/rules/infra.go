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
}

// infrastructure checks commands that delete something in a cloud, a cluster or another service.
func (x *check) infrastructure() {
	c := x.cmd
	if tool := hostedTool(c); tool != nil && isInstalledTool(tool, c) {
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

// isInstalledTool tells a tool that host runs, as in "yarn cdk", from one of the project's own scripts.
func isInstalledTool(tool, host *shell.Command) bool {
	hasExtension := strings.Contains(tool.Name, ".")
	isPath := strings.Contains(tool.Args[0].Text, "/")
	return !hasExtension && (!isPath || host.Name == "java") // A jar is always given by its path.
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
