package rules

import (
	"slices"
	"strings"

	"guard/internal/secret"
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

// MayPrintSecret is the rule secret.print for a caller that may be trying to get round it.
func MayPrintSecret(argv []string) bool {
	c := shell.AnalyzeArgs(argv, shell.Options{}).Commands[0]
	return printsSecret(c) || slices.ContainsFunc(printers[:], func(p pattern) bool { return p.covers(c) })
}

func printsSecret(c *shell.Command) bool {
	switch {
	case c.Name == "pass" || c.Name == "gopass":
		const managing words.List = "init ls list find search insert add edit generate rm remove delete mv rename cp copy git help version sync"
		f := shell.Syntax{}.Parse(c.Own())
		return len(f.Operands) > 0 && !managing.Has(f.Operand(0)) && !f.Has("-c --clip")
	case strings.HasPrefix(c.Name, "git-credential-") || strings.HasPrefix(c.Name, "docker-credential-"):
		return slices.Contains(shell.Texts(c.Own()), "get")
	case c.Name == "kubectl" || c.Name == "oc":
		f := shell.Syntax{Values: kubectlValues}.Parse(c.Own())
		format, _ := f.Value("-o --output")
		if kind, _, _ := strings.Cut(f.Operand(1), "/"); f.Operand(0) == "get" && words.List("secret secrets").Has(kind) {
			return format.Text == "yaml" || format.Text == "json" || strings.Contains(format.Text, "data") && !strings.Contains(format.Text, "metadata")
		}
	}
	return matchAny(printers[:], c)
}

const (
	// showing are the programs that put their arguments or input where the model or a server sees them.
	showing words.List = "echo printf print " + filters
	sending words.List = "curl wget http https xh nc ncat netcat socat"
)

// secretValues checks commands that print a secret, and secret variables.
func (x *check) secretValues() {
	c := x.cmd
	if printsSecret(c) {
		x.disclose(SecretPrint, "a secret")
	}
	if c.Name == "printenv" {
		x.variables(shell.Texts(c.Own()), true)
	}
	for _, w := range append(slices.Clip(c.Own()), c.Stdin) {
		switch {
		case len(w.Vars) == 0:
		case sending.Has(c.Name) && w.Text != c.Stdin.Text, strings.Contains(strings.ToLower(w.Text), "authorization:"):
			x.variables(w.Vars, false)
		case words.List("echo printf print").Has(c.Name), w.Text == c.Stdin.Text && (showing + " " + sending).Has(c.Name) && c.Inner == 0:
			x.variables(w.Vars, true)
		}
	}
}

func (x *check) variables(names []string, printed bool) {
	for _, name := range names {
		if !x.secretVariable(name) {
			continue
		}
		if printed {
			x.disclose(SecretVariable, "the secret variable "+name)
		} else if !x.granted() {
			x.advise(SecretVariable, x.it()+" would send the secret variable "+name,
				"Put the call in a script and have the user trust it with `guard trust SCRIPT`, or run it as `guard exec --with "+name+" -- COMMAND`.")
		}
	}
}

func (x *check) secretVariable(name string) bool {
	if value := x.getenv(name); value != "" {
		return secret.Variable(name, value)
	}
	// The user's shell may still set it. But $token and $NUM_PASS are a script's own variables.
	return name == strings.ToUpper(name) && secret.Name(name) && !slices.Contains(secret.Words(name), "pass")
}

// disclose follows the output of the current command, which is the secret that what names.
func (x *check) disclose(id ID, what string) {
	c := x.cmd
	if c.Into.Text == "/dev/null" {
		return
	}
	consumers := x.consumers(c)
	if c.Piped && c.Output().Text != "$…" {
		// What echo prints is passed on as text, so its readers have the variable in their own input.
		consumers = slices.DeleteFunc(slices.Clone(x.script[x.index+1:]), func(reader *shell.Command) bool {
			return !strings.Contains(reader.Stdin.Text, c.Output().Text) || reader.Inner > 0
		})
	}
	shows := func(reader *shell.Command) bool {
		return showing.Has(reader.Name) || sending.Has(reader.Name) && id == SecretVariable || strings.HasPrefix(reader.Name, "python")
	}
	switch {
	case !c.Piped || slices.ContainsFunc(consumers, shows):
		x.report(id, x.it()+" would print "+what)
	case len(consumers) == 0:
		x.report(SecretPipe, x.it()+" would hand "+what+" to the rest of the command line")
	case len(consumers) > 1 || consumers[0].Name != "wc":
		x.report(SecretPipe, x.it()+" would hand "+what+" to "+consumers[0].Name)
	}
}
