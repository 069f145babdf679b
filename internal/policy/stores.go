package policy

// A store is a file or directory outside any project where a tool keeps a credential.
// To protect another one, add a row to stores.
type store struct {
	base baseDir // the directory that path starts at
	path string  // empty for a store that only movedBy names
	// inEachSubdir narrows the store to the file of this name in each subdirectory of path,
	// such as a browser's profiles.
	inEachSubdir string

	what string // what messages call it
	tool string // the tool that is given the credential, if any

	movedBy   string // an environment variable that puts the store elsewhere; it may hold a list of paths
	movedPath string // the store's path below that variable's value; empty if the value is the store itself

	// onlyIfSecret marks a file of settings, which is protected only while it holds a secret.
	onlyIfSecret bool
	// public has patterns for the entries of a directory that hold no secret. The others are protected one by one.
	public []string
}

// A baseDir is a directory that has a usual place below the home directory, and a variable that moves it.
type baseDir uint8

const (
	homeDir baseDir = iota
	configHome
	dataHome
)

var baseDirs = [...]struct{ usual, variable string }{
	homeDir:    {},
	configHome: {usual: ".config/", variable: "XDG_CONFIG_HOME"},
	dataHome:   {usual: ".local/share/", variable: "XDG_DATA_HOME"},
}

var stores = [...]store{
	// Keys
	{path: ".ssh", what: "an ssh private key", tool: "ssh", public: []string{
		"config*", "*.conf", "*.config", "conf.d", "agent",
		"known_hosts*", "*.pub", "authorized_keys*", "allowed_signers",
	}},
	{
		path: ".gnupg/private-keys-v1.d", what: "a GnuPG private key", tool: "gpg",
		movedBy: "GNUPGHOME", movedPath: "private-keys-v1.d",
	},
	{
		path: ".gnupg/secring.gpg", what: "a GnuPG private key", tool: "gpg",
		movedBy: "GNUPGHOME", movedPath: "secring.gpg",
	},
	{
		path: ".gnupg/S.gpg-agent", what: "gpg's agent, which exports keys", tool: "gpg",
		movedBy: "XDG_RUNTIME_DIR", movedPath: "gnupg/S.gpg-agent",
	},
	{path: ".gnupg/openpgp-revocs.d", what: "a GnuPG revocation certificate", tool: "gpg"},
	{base: configHome, path: "sops/age", what: "an age private key", movedBy: "SOPS_AGE_KEY_FILE"},

	// Clouds
	{path: ".aws", what: "AWS credentials", tool: "aws", movedBy: "AWS_SHARED_CREDENTIALS_FILE"},
	{path: ".kube", what: "Kubernetes credentials", tool: "kubectl", movedBy: "KUBECONFIG"},
	{path: ".azure", what: "Azure credentials", tool: "az", movedBy: "AZURE_CONFIG_DIR"},
	{base: configHome, path: "gcloud", what: "Google Cloud credentials", tool: "gcloud", movedBy: "CLOUDSDK_CONFIG"},
	{what: "Google Cloud credentials", tool: "gcloud", movedBy: "GOOGLE_APPLICATION_CREDENTIALS"},
	{path: ".boto", what: "Google Cloud credentials", tool: "gcloud", onlyIfSecret: true},
	{path: ".s3cfg", what: "S3 credentials"},
	{base: configHome, path: "rclone/rclone.conf", what: "rclone's credentials"},
	{base: configHome, path: "doctl/config.yaml", what: "a DigitalOcean token"},
	{path: ".fly/config.yml", what: "a Fly.io token"},
	{path: ".terraform.d/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{
		path: ".terraformrc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true,
		movedBy: "TF_CLI_CONFIG_FILE",
	},
	{path: ".tofurc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true},
	{base: configHome, path: "opentofu/tofurc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true},
	{base: configHome, path: "opentofu/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{path: ".pulumi/credentials.json", what: "a Pulumi token"},
	{path: ".vault-token", what: "a Vault token", tool: "vault"},

	// Code hosts and databases
	{
		base: configHome, path: "gh/hosts.yml", what: "gh's token", tool: "gh",
		movedBy: "GH_CONFIG_DIR", movedPath: "hosts.yml",
	},
	{
		base: configHome, path: "glab-cli/config.yml", what: "glab's token", tool: "glab",
		movedBy: "GLAB_CONFIG_DIR", movedPath: "config.yml",
	},
	{base: configHome, path: "hub", what: "a GitHub token"},
	{path: ".git-credentials", what: "git's saved passwords", tool: "git-credential"},
	{base: configHome, path: "git/credentials", what: "git's saved passwords", tool: "git-credential"},
	{path: ".netrc", what: "saved logins", tool: "netrc", movedBy: "NETRC"},
	{path: ".pgpass", what: "PostgreSQL passwords", tool: "psql", movedBy: "PGPASSFILE"},
	{path: ".my.cnf", what: "a MySQL password", onlyIfSecret: true},
	{path: ".mylogin.cnf", what: "a MySQL password"},

	// Package registries
	{
		path: ".docker/config.json", what: "Docker's registry logins", tool: "docker", onlyIfSecret: true,
		movedBy: "DOCKER_CONFIG", movedPath: "config.json",
	},
	{base: configHome, path: "containers/auth.json", what: "registry logins", movedBy: "REGISTRY_AUTH_FILE"},
	{
		base: configHome, path: "helm/registry/config.json",
		what: "Helm's registry logins", tool: "helm", onlyIfSecret: true,
	},
	{
		base: configHome, path: "helm/repositories.yaml",
		what: "Helm's repository logins", tool: "helm", onlyIfSecret: true,
	},
	{path: ".npmrc", what: "an npm token", tool: "npm", onlyIfSecret: true, movedBy: "NPM_CONFIG_USERCONFIG"},
	{path: ".yarnrc.yml", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{path: ".pypirc", what: "a PyPI token", tool: "pypi"},
	{
		base: configHome, path: "pip/pip.conf", what: "a package index login", tool: "pip", onlyIfSecret: true,
		movedBy: "PIP_CONFIG_FILE",
	},
	{base: configHome, path: "pypoetry/auth.toml", what: "a package index login", tool: "pypi"},
	{
		path: ".cargo/credentials.toml", what: "a crates.io token", tool: "cargo",
		movedBy: "CARGO_HOME", movedPath: "credentials.toml",
	},
	{
		path: ".cargo/credentials", what: "a crates.io token", tool: "cargo",
		movedBy: "CARGO_HOME", movedPath: "credentials",
	},
	{path: ".gem/credentials", what: "a RubyGems key"},
	{path: ".cache/huggingface/token", what: "a Hugging Face token", movedBy: "HF_HOME", movedPath: "token"},
	{
		path: ".cache/huggingface/stored_tokens", what: "a Hugging Face token",
		movedBy: "HF_HOME", movedPath: "stored_tokens",
	},
	{path: ".clasprc.json", what: "clasp's token", tool: "clasp"},

	// Coding agents that have no adapter. The others list their logins in their profiles.
	{path: ".codex/auth.json", what: "Codex's login", movedBy: "CODEX_HOME", movedPath: "auth.json"},
	{path: ".gemini/oauth_creds.json", what: "Gemini's login"},
	{base: configHome, path: "github-copilot", what: "Copilot's login"},
	{base: configHome, path: "cursor/auth.json", what: "Cursor's login"},
	{base: dataHome, path: "opencode/auth.json", what: "opencode's login"},

	// Password managers
	{path: ".password-store", what: "a password store", movedBy: "PASSWORD_STORE_DIR"},
	{base: dataHome, path: "gopass/stores", what: "a password store"},
	{base: configHome, path: "op", what: "1Password's session"},
	{base: configHome, path: "Bitwarden CLI", what: "a password store"},
	{base: dataHome, path: "keyrings", what: "a keyring"},
	{base: dataHome, path: "kwalletd", what: "a keyring"},
	{base: dataHome, path: "python_keyring", what: "a keyring"},

	// Browsers
	{path: ".mozilla/firefox", what: "browser logins"},
	{base: configHome, path: "mozilla/firefox", what: "browser logins"},
	{path: "snap/firefox/common/.mozilla", what: "browser logins"},
	{path: ".var/app/org.mozilla.firefox/.mozilla", what: "browser logins"},
	{base: configHome, path: "google-chrome", inEachSubdir: "Login Data", what: "browser logins"},
	{base: configHome, path: "google-chrome", inEachSubdir: "Cookies", what: "browser logins"},
	{base: configHome, path: "chromium", inEachSubdir: "Login Data", what: "browser logins"},
	{base: configHome, path: "chromium", inEachSubdir: "Cookies", what: "browser logins"},
	{path: "snap/chromium/common/chromium", inEachSubdir: "Login Data", what: "browser logins"},
	{path: "snap/chromium/common/chromium", inEachSubdir: "Cookies", what: "browser logins"},
	{path: "Library/Application Support/Google/Chrome", inEachSubdir: "Login Data", what: "browser logins"},
	{path: "Library/Application Support/Google/Chrome", inEachSubdir: "Cookies", what: "browser logins"},
	{path: "Library/Application Support/Firefox/Profiles", what: "browser logins"},
	{path: "Library/Application Support/sops/age", what: "an age private key"},
	{path: "Library/Application Support/glab-cli/config.yml", what: "glab's token", tool: "glab"},
	{path: "Library/Cookies", what: "browser logins"},
	{base: configHome, path: "microsoft-edge", what: "browser logins"},
	{base: configHome, path: "BraveSoftware", what: "browser logins"},
}
