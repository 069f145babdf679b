package policy

// A store is a place outside any project where a tool keeps a credential.
type store struct {
	// path is under the home directory; $CONFIG, $DATA and $CLAUDE stand for those directories.
	// An element may be "*".
	path string
	what string
	tool string // the tool whose credential it is
	// moved names a variable that moves the store, and the store's path below the variable's value.
	moved [2]string
	// mixed marks a file of settings, protected only while it holds a secret.
	mixed bool
	// open lists the entries of a directory that hold no secret. The rest are protected one by one.
	open []string
}

var stores = [...]store{
	{path: ".ssh", what: "an ssh private key", tool: "ssh", open: []string{
		"config*", "*.conf", "*.config", "conf.d", "known_hosts*", "*.pub", "authorized_keys*", "allowed_signers", "agent",
	}},
	{path: ".gnupg/private-keys-v1.d", what: "a GnuPG private key", tool: "gpg", moved: [2]string{"GNUPGHOME", "private-keys-v1.d"}},
	{path: ".gnupg/secring.gpg", what: "a GnuPG private key", tool: "gpg", moved: [2]string{"GNUPGHOME", "secring.gpg"}},
	{path: ".gnupg/S.gpg-agent", what: "gpg's agent, which exports keys", tool: "gpg", moved: [2]string{"XDG_RUNTIME_DIR", "gnupg/S.gpg-agent"}},
	{path: ".gnupg/openpgp-revocs.d", what: "a GnuPG revocation certificate", tool: "gpg"},
	{path: "$CONFIG/sops/age", what: "an age private key", moved: [2]string{"SOPS_AGE_KEY_FILE"}},

	{path: ".aws", what: "AWS credentials", tool: "aws", moved: [2]string{"AWS_SHARED_CREDENTIALS_FILE"}},
	{path: ".kube", what: "Kubernetes credentials", tool: "kubectl", moved: [2]string{"KUBECONFIG"}},
	{path: ".azure", what: "Azure credentials", tool: "az", moved: [2]string{"AZURE_CONFIG_DIR"}},
	{path: "$CONFIG/gcloud", what: "Google Cloud credentials", tool: "gcloud", moved: [2]string{"CLOUDSDK_CONFIG"}},
	{what: "Google Cloud credentials", tool: "gcloud", moved: [2]string{"GOOGLE_APPLICATION_CREDENTIALS"}},
	{path: ".boto", what: "Google Cloud credentials", tool: "gcloud", mixed: true},
	{path: ".s3cfg", what: "S3 credentials"},
	{path: "$CONFIG/rclone/rclone.conf", what: "rclone's credentials"},
	{path: "$CONFIG/doctl/config.yaml", what: "a DigitalOcean token"},
	{path: ".fly/config.yml", what: "a Fly.io token"},
	{path: ".terraform.d/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{path: ".terraformrc", what: "a Terraform token", tool: "terraform", mixed: true, moved: [2]string{"TF_CLI_CONFIG_FILE"}},
	{path: ".tofurc", what: "a Terraform token", tool: "terraform", mixed: true},
	{path: "$CONFIG/opentofu/tofurc", what: "a Terraform token", tool: "terraform", mixed: true},
	{path: "$CONFIG/opentofu/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{path: ".pulumi/credentials.json", what: "a Pulumi token"},
	{path: ".vault-token", what: "a Vault token", tool: "vault"},

	{path: "$CONFIG/gh/hosts.yml", what: "gh's token", tool: "gh", moved: [2]string{"GH_CONFIG_DIR", "hosts.yml"}},
	{path: "$CONFIG/glab-cli/config.yml", what: "glab's token", tool: "glab", moved: [2]string{"GLAB_CONFIG_DIR", "config.yml"}},
	{path: "$CONFIG/hub", what: "a GitHub token"},
	{path: ".git-credentials", what: "git's saved passwords", tool: "git-credential"},
	{path: "$CONFIG/git/credentials", what: "git's saved passwords", tool: "git-credential"},
	{path: ".netrc", what: "saved logins", tool: "netrc", moved: [2]string{"NETRC"}},
	{path: ".pgpass", what: "PostgreSQL passwords", tool: "psql", moved: [2]string{"PGPASSFILE"}},
	{path: ".my.cnf", what: "a MySQL password", mixed: true},
	{path: ".mylogin.cnf", what: "a MySQL password"},

	{path: ".docker/config.json", what: "Docker's registry logins", tool: "docker", mixed: true, moved: [2]string{"DOCKER_CONFIG", "config.json"}},
	{path: "$CONFIG/containers/auth.json", what: "registry logins", moved: [2]string{"REGISTRY_AUTH_FILE"}},
	{path: "$CONFIG/helm/registry/config.json", what: "Helm's registry logins", tool: "helm", mixed: true},
	{path: "$CONFIG/helm/repositories.yaml", what: "Helm's repository logins", tool: "helm", mixed: true},
	{path: ".npmrc", what: "an npm token", tool: "npm", mixed: true, moved: [2]string{"NPM_CONFIG_USERCONFIG"}},
	{path: ".yarnrc.yml", what: "an npm token", tool: "npm", mixed: true},
	{path: ".pypirc", what: "a PyPI token", tool: "pypi"},
	{path: "$CONFIG/pip/pip.conf", what: "a package index login", tool: "pip", mixed: true, moved: [2]string{"PIP_CONFIG_FILE"}},
	{path: "$CONFIG/pypoetry/auth.toml", what: "a package index login", tool: "pypi"},
	{path: ".cargo/credentials.toml", what: "a crates.io token", tool: "cargo", moved: [2]string{"CARGO_HOME", "credentials.toml"}},
	{path: ".cargo/credentials", what: "a crates.io token", tool: "cargo", moved: [2]string{"CARGO_HOME", "credentials"}},
	{path: ".gem/credentials", what: "a RubyGems key"},
	{path: ".cache/huggingface/token", what: "a Hugging Face token", moved: [2]string{"HF_HOME", "token"}},
	{path: ".cache/huggingface/stored_tokens", what: "a Hugging Face token", moved: [2]string{"HF_HOME", "stored_tokens"}},
	{path: ".clasprc.json", what: "clasp's token", tool: "clasp"},

	{path: "$CLAUDE/.credentials.json", what: "Claude Code's login", tool: "claude"},
	{path: "$CLAUDE/.claude.json", what: "Claude Code's keys and MCP logins", tool: "claude"},
	{path: "$CLAUDE/backups", what: "Claude Code's keys and MCP logins", tool: "claude"},
	{path: ".claude.json", what: "Claude Code's keys and MCP logins", tool: "claude"},
	{path: ".claude.json.backup", what: "Claude Code's keys and MCP logins", tool: "claude"},
	{path: ".codex/auth.json", what: "Codex's login", moved: [2]string{"CODEX_HOME", "auth.json"}},
	{path: ".gemini/oauth_creds.json", what: "Gemini's login"},
	{path: "$CONFIG/github-copilot", what: "Copilot's login"},
	{path: "$CONFIG/cursor/auth.json", what: "Cursor's login"},
	{path: "$DATA/opencode/auth.json", what: "opencode's login"},

	{path: ".password-store", what: "a password store", moved: [2]string{"PASSWORD_STORE_DIR"}},
	{path: "$DATA/gopass/stores", what: "a password store"},
	{path: "$CONFIG/op", what: "1Password's session"},
	{path: "$CONFIG/Bitwarden CLI", what: "a password store"},
	{path: "$DATA/keyrings", what: "a keyring"},
	{path: "$DATA/kwalletd", what: "a keyring"},
	{path: "$DATA/python_keyring", what: "a keyring"},

	{path: ".mozilla/firefox", what: "browser logins"},
	{path: "$CONFIG/mozilla/firefox", what: "browser logins"},
	{path: "snap/firefox/common/.mozilla", what: "browser logins"},
	{path: ".var/app/org.mozilla.firefox/.mozilla", what: "browser logins"},
	{path: "$CONFIG/google-chrome/*/Login Data", what: "browser logins"},
	{path: "$CONFIG/google-chrome/*/Cookies", what: "browser logins"},
	{path: "$CONFIG/chromium/*/Login Data", what: "browser logins"},
	{path: "$CONFIG/chromium/*/Cookies", what: "browser logins"},
	{path: "snap/chromium/common/chromium/*/Login Data", what: "browser logins"},
	{path: "snap/chromium/common/chromium/*/Cookies", what: "browser logins"},
	{path: "Library/Application Support/Google/Chrome/*/Login Data", what: "browser logins"},
	{path: "Library/Application Support/Google/Chrome/*/Cookies", what: "browser logins"},
	{path: "Library/Application Support/Firefox/Profiles", what: "browser logins"},
	{path: "Library/Application Support/sops/age", what: "an age private key"},
	{path: "Library/Application Support/glab-cli/config.yml", what: "glab's token", tool: "glab"},
	{path: "Library/Cookies", what: "browser logins"},
	{path: "$CONFIG/microsoft-edge", what: "browser logins"},
	{path: "$CONFIG/BraveSoftware", what: "browser logins"},
}
