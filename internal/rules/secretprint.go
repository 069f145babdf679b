package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// printers are the commands whose job is to print a secret.
var printers = [...]pattern{
	{programs: "gh glab", sub: []operand{{is: "auth"}, {is: "token git-credential docker-helper"}}},
	{programs: "gh glab", sub: []operand{{is: "auth"}, {is: "status"}}, flags: "-t --show-token"},
	{programs: "gh glab", sub: []operand{{is: "config"}, {is: "get"}, {contains: "token"}}},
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
	{programs: "gcloud", sub: []operand{{is: "auth"}, {is: "describe docker-helper git-helper"}}},
	{programs: "gcloud", sub: []operand{{is: "secrets"}, {is: "versions"}, {is: "access"}}},
	{programs: "az", sub: []operand{{is: "account"}, {is: "get-access-token"}}},
	{programs: "az", sub: []operand{{is: "keyvault"}, {is: "secret"}, {is: "show download"}}},
	{programs: "az", sub: []operand{{is: "acr"}, {is: "login"}}, flags: "-t --expose-token"},
	{programs: "az", sub: []operand{{is: "acr"}, {is: "credential"}, {is: "show"}}},
	{programs: "kubectl oc", sub: []operand{{is: "config"}, {is: "view"}}, flags: "--raw --flatten"},
	{programs: "kubectl oc", sub: []operand{{is: "create"}, {is: "token"}}},
	{programs: "oc", sub: []operand{{is: "whoami"}}, flags: "-t --show-token"},
	{programs: "vault bao", sub: []operand{{is: "kv"}, {is: "get"}}},
	{programs: "vault bao", sub: []operand{{is: "read"}}, unless: "policy sys/health sys/mounts"},
	{programs: "vault bao", sub: []operand{{is: "print"}, {is: "token"}}},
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
	{programs: "heroku", sub: []operand{{is: "auth:token"}}},
	{programs: "fly flyctl", sub: []operand{{is: "auth"}, {is: "token"}}},
	{programs: "npm pnpm yarn", sub: []operand{{is: "token"}, {is: "create"}}},
	{programs: "rails", sub: []operand{{is: "credentials:show"}}},
	{programs: "pulumi", flags: "--show-secrets"},
	{programs: "direnv", sub: []operand{{is: "export dump"}}},
	{programs: "dotenvx", sub: []operand{{is: "get keypair"}}},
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
	case c.Name == "kubectl" || c.Name == "oc":
		f := shell.Syntax{Values: kubectlValues}.Parse(c.Own())
		kind, _, _ := strings.Cut(f.Operand(1), "/")
		if f.Operand(0) == "get" && words.List("secret secrets").Has(kind) {
			format, _ := f.Value("-o --output")
			return showsSecretData(format.Text)
		}
	}
	return matchAny(printers[:], c)
}

// showsSecretData reports whether one of kubectl's output formats includes the data of a Secret.
func showsSecretData(format string) bool {
	selectsData := strings.Contains(format, "data") && !strings.Contains(format, "metadata")
	return format == "yaml" || format == "json" || selectsData
}
