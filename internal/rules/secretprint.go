package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// haveLogins are the programs for which the usual words for printing a secret can be taken at face value.
const haveLogins words.List = "gh glab fly flyctl doctl hcloud oci uv hf huggingface-cli wrangler vercel netlify " +
	"supabase railway stripe pulumi esc oc argocd flux heroku turso databricks doppler scw eas podman yarn"

// printers are the commands whose job is to print a secret.
var printers = [...]pattern{
	// Many programs use the same words.
	{programs: haveLogins, sub: []operand{{is: "auth"}, {is: "token print-token git-credential docker-helper"}}},
	{
		programs: "glab fly flyctl vercel vc oci turso databricks pscale infisical doppler kubeadm k3s",
		sub: []operand{
			{is: "token tokens auth-token service-token password customer-secret-key"},
			{is: "create add generate rotate renew org"},
		},
	},
	{
		programs: haveLogins,
		flags: "--show-secrets --show-secret --showsecret --show-token --show-password --allow-sensitive " +
			"--include-sensitive --with-credentials --no-redacted",
	},

	{programs: "gh glab", sub: []operand{{is: "auth"}, {is: "status"}}, flags: "-t --show-token"},
	{programs: "gh glab", sub: []operand{{is: "config"}, {is: "get"}, {contains: "token"}}},
	{programs: "glab", sub: []operand{{is: "variable var"}, {is: "get export ex"}}},
	{programs: "git", sub: []operand{{is: "credential"}, {is: "fill"}}},
	{programs: "git", sub: []operand{{startsWith: "credential-"}, {is: "get"}}},
	{programs: "aws", sub: []operand{{is: "configure"}, {is: "export-credentials"}}},
	{programs: "aws", sub: []operand{{is: "configure"}, {is: "get"}, {contains: "secret _token"}}},
	{programs: "aws", sub: []operand{{is: "codecommit"}, {is: "credential-helper"}}},
	{
		programs: "aws",
		sub:      []operand{{is: "sts"}, {is: "get-session-token get-federation-token", startsWith: "assume-role"}},
	},
	{
		programs: "aws",
		sub: []operand{
			{is: "ecr ecr-public codeartifact"},
			{is: "get-authorization-token", startsWith: "get-login"},
		},
	},
	{programs: "aws", sub: []operand{{is: "secretsmanager"}, {is: "get-secret-value batch-get-secret-value"}}},
	{programs: "aws", sub: []operand{{is: "apigateway"}}, flags: "--include-value --include-values"},
	{programs: "aws", sub: []operand{{is: "acm cognito-idp"}, {is: "export-certificate", contains: "initiate-auth"}}},
	{programs: "aws-vault", sub: []operand{{is: "export"}}},
	{programs: "aws-vault", sub: []operand{{is: "exec"}}, flags: "--json -j"},
	{programs: "aws", sub: []operand{{is: "ssm"}, {startsWith: "get-parameter"}}, flags: "--with-decryption"},
	{
		programs: "aws",
		sub: []operand{
			{is: "eks rds sso iam kms"},
			{is: "get-token generate-db-auth-token get-role-credentials create-access-key decrypt"},
		},
	},
	{
		programs: "gcloud",
		sub:      []operand{{is: "print-access-token print-identity-token print-refresh-token config-helper"}},
	},
	{programs: "gcloud", sub: []operand{{is: "generate-login-token get-key-string get-auth-string sign-jwt"}}},
	{programs: "gcloud gsutil", sub: []operand{{is: "hmac"}, {is: "create"}}},
	{programs: "gcloud", sub: []operand{{is: "compute"}, {is: "reset-windows-password"}}},
	{programs: "gcloud", sub: []operand{{is: "kms"}, {is: "decrypt asymmetric-decrypt raw-decrypt"}}},
	{programs: "gcloud", sub: []operand{{is: "auth"}, {is: "describe docker-helper git-helper"}}},
	{programs: "gcloud", sub: []operand{{is: "secrets"}, {is: "versions"}, {is: "access"}}},
	{programs: "az", sub: []operand{{is: "account"}, {is: "get-access-token"}}},
	{programs: "az", sub: []operand{{is: "keyvault"}, {is: "secret"}, {is: "show download"}}},
	{programs: "az", sub: []operand{{is: "acr"}, {is: "login"}}, flags: "-t --expose-token"},
	{
		programs: "az",
		sub: []operand{
			{is: "keys secrets admin-key query-key connection-string"},
			{is: "list show renew regenerate"},
		},
	},
	{programs: "az", sub: []operand{{is: "credential"}, {is: "show reset renew generate"}}},
	{programs: "az", sub: []operand{{is: "appconfig"}, {is: "credential"}, {is: "list regenerate"}}},
	{programs: "az", sub: []operand{{is: "key"}, {is: "list show renew regenerate"}}, unless: "keyvault server"},
	{programs: "az", sub: []operand{{is: "appsettings"}, {is: "list"}}},
	{
		programs: "az",
		sub: []operand{{
			is:         "list-keys get-keys get-shared-keys create-for-rbac generate-sas list-credentials",
			startsWith: "list-publishing- list-connection-string regenerate-key",
		}},
	},
	{programs: "az", sub: []operand{{is: "account cosmosdb iot"}, {is: "show-connection-string"}}},
	{programs: "az", sub: []operand{{is: "secret"}, {is: "list show"}}, flags: "--show-values"},
	{programs: "doctl", sub: []operand{{is: "kubeconfig cfg"}, {is: "show get g exec-credential"}}},
	{programs: "doctl", sub: []operand{{is: "databases db dbs d"}, {is: "connection conn"}}},
	{programs: "doctl", sub: []operand{{is: "databases db dbs d"}, {is: "user u"}, {is: "get list ls create reset"}}},
	{programs: "doctl", sub: []operand{{is: "spaces"}, {is: "keys"}, {is: "create"}}},
	{programs: "hcloud", sub: []operand{{is: "server"}, {is: "reset-password request-console enable-rescue"}}},
	{programs: "oci", sub: []operand{{is: "secret-bundle"}, {startsWith: "get"}}},
	{programs: "databricks", sub: []operand{{is: "secrets"}, {is: "get-secret"}}},
	{programs: "doctl", sub: []operand{{is: "registry reg r"}, {is: "docker-config kubernetes-manifest"}}},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "state"}, {is: "pull"}}},
	{programs: "docker", sub: []operand{{is: "swarm"}, {is: "join-token unlock-key"}}},
	{programs: "rclone", sub: []operand{{is: "config"}, {is: "show dump userinfo string"}}},
	{programs: "rclone", sub: []operand{{is: "reveal"}}},
	{programs: "s3cmd", flags: "--dump-config"},
	{programs: "my_print_defaults mysql_config_editor", flags: "-s --show"},
	{programs: "mysql mariadb mysqldump mariadb-dump mysqladmin mariadb-admin", flags: "--print-defaults"},
	{programs: "kind k3d", sub: []operand{{is: "get"}, {is: "kubeconfig"}}},
	{programs: "k3d", sub: []operand{{is: "kubeconfig"}, {is: "get print show"}}},
	{programs: "kubeadm k3s", sub: []operand{{is: "token"}, {is: "list"}}},
	{programs: "argocd", sub: []operand{{is: "account admin"}, {is: "generate-token initial-password"}}},
	{programs: "oc", sub: []operand{{is: "serviceaccounts sa"}, {is: "get-token new-token create-kubeconfig"}}},
	{programs: "kubectl oc", sub: []operand{{is: "config"}, {is: "view"}}, flags: "--raw --flatten"},
	{programs: "kubectl oc", sub: []operand{{is: "create"}, {is: "token"}}},
	{programs: "oc", sub: []operand{{is: "whoami"}}, flags: "-t --show-token"},
	{programs: "vault bao", sub: []operand{{is: "kv"}, {is: "get"}}},
	{programs: "vault bao", sub: []operand{{is: "read"}}, unless: "policy sys/health sys/mounts"},
	{programs: "vault bao", sub: []operand{{is: "print"}, {is: "token"}}},
	{programs: "vault bao", sub: []operand{{is: "token"}, {is: "lookup create renew"}}},
	{programs: "vault bao", sub: []operand{{is: "unwrap"}}},
	{programs: "vault bao", sub: []operand{{is: "operator"}, {is: "init"}}, unless: "-status"},
	{programs: "vault bao", sub: []operand{{is: "write"}, {contains: "/secret-id /decrypt/ /issue/"}}},
	{programs: "consul nomad", sub: []operand{{is: "acl"}, {is: "token"}, {is: "read self info create"}}},
	{programs: "nomad", sub: []operand{{is: "var"}, {is: "get"}}},
	{programs: "chamber", sub: []operand{{is: "read export env"}}},
	{programs: "op bw infisical", sub: []operand{{is: "signin unlock login"}}, flags: "--raw --plain"},
	{programs: "op", sub: []operand{{is: "inject"}}, unless: "-o --out-file"},
	{programs: "op", sub: []operand{{is: "service-account"}, {is: "create"}}},
	{programs: "op", sub: []operand{{is: "read"}}},
	{programs: "op", sub: []operand{{is: "item"}, {is: "get"}}, flags: "--reveal --fields --field --otp --format"},
	{programs: "op", sub: []operand{{is: "document"}, {is: "get"}}},
	{programs: "bw rbw", sub: []operand{{is: "get export"}}},
	{programs: "bw", sub: []operand{{is: "list"}, {is: "items"}}},
	{programs: "lpass keepassxc-cli", sub: []operand{{is: "show export"}}},
	{
		programs: "doppler infisical",
		sub:      []operand{{is: "secrets export"}},
		unless:   "set delete upload --only-names run",
	},
	{
		programs: "security",
		sub:      []operand{{is: "find-generic-password find-internet-password"}},
		flags:    "-w -g -gw -wa -ws -ga -gs",
	},
	{programs: "security", sub: []operand{{is: "dump-keychain export"}}},
	{programs: "secret-tool", sub: []operand{{is: "lookup search"}}},
	{programs: "keyring", sub: []operand{{is: "get"}}},
	{programs: "kwallet-query", flags: "-r --read-password"},
	{programs: "gpg gpg2", flags: "--export-secret-keys --export-secret-key --export-secret-subkeys"},
	{programs: "sops", flags: "-d --decrypt"},
	{programs: "sops", sub: []operand{{is: "decrypt"}}},
	{programs: "ansible-vault", sub: []operand{{is: "view"}}},
	{programs: "heroku", sub: []operand{{is: "auth:token authorizations:create authorizations:info"}}},
	{programs: "heroku", sub: []operand{{is: "config config:get pg:credentials:url redis:credentials"}}},
	{programs: "convex sst", sub: []operand{{is: "env secret"}, {is: "list get"}}},
	{programs: "dotnet", sub: []operand{{is: "user-secrets"}, {is: "list"}}},
	{programs: "fly flyctl", sub: []operand{{is: "tokens"}, {is: "debug attenuate 3p"}}},
	{programs: "railway", sub: []operand{{is: "variables variable vars var"}}, unless: "--set -s set delete"},
	{programs: "netlify ntl", sub: []operand{{is: "env:get"}}},
	{programs: "netlify ntl", sub: []operand{{is: "env:list"}}, flags: "--plain --json"},
	{programs: "firebase", sub: []operand{{is: "login:ci functions:config:get", contains: "secrets:access"}}},
	{programs: "firebase", sub: []operand{{is: "login:list login"}}, flags: "--json -j"},
	{programs: "supabase", sub: []operand{{is: "projects encryption"}, {is: "api-keys get-root-key"}}},
	{programs: "stripe", sub: []operand{{is: "config"}}, flags: "--list"},
	{programs: "cloudflared", sub: []operand{{is: "tunnel access"}, {is: "token"}}},
	{programs: "npm pnpm yarn", sub: []operand{{is: "token"}, {is: "create"}}},
	{programs: "rails", sub: []operand{{is: "credentials:show credentials:fetch"}}},
	{programs: "pulumi esc", sub: []operand{{is: "env"}, {is: "open"}}},
	{programs: "direnv", sub: []operand{{is: "export dump"}}},
	{programs: "dotenvx", sub: []operand{{is: "get keypair"}}},
}

// settingsPrinters print the settings of a deployment. People need those, and often keep secrets among them.
var settingsPrinters = [...]pattern{
	{programs: "helm", sub: []operand{{is: "get"}, {is: "values manifest hooks all"}}},
	{programs: "helm", sub: []operand{{is: "status"}}, flags: "--debug"},
	{programs: "terraform tofu terragrunt", sub: []operand{{is: "show"}}, flags: "-json --json -show-sensitive"},
	{programs: "supabase", sub: []operand{{is: "branches"}, {is: "get"}}},
	{programs: "fly flyctl", sub: []operand{{is: "redis"}, {is: "status"}}},
}

// MayPrintSecret reports whether argv, which must not be empty, may print a secret. It is the rule secret.print
// for a caller that may be trying to get round it, so it allows no exception for --help or a dry run.
func MayPrintSecret(argv []string) bool {
	c := shell.AnalyzeArgs(argv, shell.Options{}).Commands[0]
	return printsSecret(c) || slices.ContainsFunc(printers[:], func(p pattern) bool { return p.covers(c) })
}

// printsSecret reports whether c is among the printers, or is one of the few that a row cannot describe.
func printsSecret(c *shell.Command) bool {
	switch {
	case c.Name == "pass" || c.Name == "gopass":
		// Any other operand is the name of an entry, which is then shown.
		const otherVerbs words.List = "init ls list find search insert add edit generate rm remove delete mv rename " +
			"cp copy git help version sync"
		f := shell.Syntax{}.Parse(c.Own())
		return len(f.Operands) > 0 && !otherVerbs.Has(f.Operand(0)) && !f.Has("-c --clip")
	case strings.HasPrefix(c.Name, "git-credential-") || strings.HasPrefix(c.Name, "docker-credential-"):
		return slices.Contains(shell.Texts(c.Own()), "get")
	case c.Name == "ps":
		return showsEnvironments(c.Own())
	case (c.Name == "kubectl" || c.Name == "oc") && showsSecretObjects(c.Own()),
		c.Name == "aws" && returnsCredential(c.Own()),
		c.Name == "az" && printsKubeconfig(c.Own()),
		getsSecretSetting(c):
		return true
	}
	return matchAny(printers[:], c)
}
