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
	// tool owns the store: the rows of package programs that use this name are given the credential.
	tool string
	// noTool says why the store has no owner. A store needs one of the two, or hiding it would break its program.
	noTool reason

	movedBy   string // an environment variable that puts the store elsewhere; it may hold a list of paths
	movedPath string // the store's path below that variable's value; empty if the value is the store itself

	// onlyIfSecret marks a file of settings, which is protected only while it holds a secret.
	onlyIfSecret bool
	// findSecrets, if set, finds those secrets of such a file that take knowledge of its format.
	findSecrets func(content string) []string
	// public has patterns for the entries of a directory that hold no secret. The others are protected one by one.
	public []string
}

// A reason says why no tool is given a store.
type reason uint8

const (
	_ reason = iota
	// runsOutside is a browser or a desktop service, which the user starts outside any sandbox.
	runsOutside
	// anotherAgent is a coding agent. It runs whatever it is told to, so it must not inherit a login from a command.
	anotherAgent
	// onlyPrints is a password manager, whose one job is to hand out the secrets. That takes the user's Yes.
	onlyPrints
	// readByBuilds is a file that a build reads at every start. See [Match.ReadByBuilds].
	readByBuilds
)

// A baseDir is a directory that has a usual place below the home directory, and maybe a variable that moves it.
type baseDir uint8

const (
	homeDir baseDir = iota
	configHome
	dataHome
	cacheHome
	appSupport  // on macOS
	preferences // on macOS
)

var baseDirs = [...]struct{ usual, variable string }{
	homeDir:     {},
	configHome:  {usual: ".config", variable: "XDG_CONFIG_HOME"},
	dataHome:    {usual: ".local/share", variable: "XDG_DATA_HOME"},
	cacheHome:   {usual: ".cache", variable: "XDG_CACHE_HOME"},
	appSupport:  {usual: "Library/Application Support"},
	preferences: {usual: "Library/Preferences"},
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
	{base: configHome, path: "sops/age", what: "an age private key", tool: "sops", movedBy: "SOPS_AGE_KEY_FILE"},
	{base: appSupport, path: "sops/age", what: "an age private key", tool: "sops"},

	// Clouds
	{path: ".aws", what: "AWS credentials", tool: "aws", movedBy: "AWS_SHARED_CREDENTIALS_FILE"},
	{path: ".kube", what: "Kubernetes credentials", tool: "kubectl", movedBy: "KUBECONFIG"},
	{path: ".azure", what: "Azure credentials", tool: "az", movedBy: "AZURE_CONFIG_DIR"},
	{base: configHome, path: "gcloud", what: "Google Cloud credentials", tool: "gcloud", movedBy: "CLOUDSDK_CONFIG"},
	{what: "Google Cloud credentials", tool: "gcloud", movedBy: "GOOGLE_APPLICATION_CREDENTIALS"},
	{path: ".boto", what: "Google Cloud credentials", tool: "gcloud", onlyIfSecret: true},
	{path: ".s3cfg", what: "S3 credentials", tool: "s3cmd", movedBy: "S3CMD_CONFIG"},
	{path: ".oci", what: "Oracle Cloud credentials", tool: "oci", public: []string{"oci_cli_rc", "*_public.pem"}},
	{
		base: configHome, path: "rclone/rclone.conf", what: "rclone's credentials", tool: "rclone",
		movedBy: "RCLONE_CONFIG",
	},
	{path: ".rclone.conf", what: "rclone's credentials", tool: "rclone"},
	{base: configHome, path: "doctl/config.yaml", what: "a DigitalOcean token", tool: "doctl"},
	{base: appSupport, path: "doctl/config.yaml", what: "a DigitalOcean token", tool: "doctl"},
	{base: configHome, path: "hcloud/cli.toml", what: "a Hetzner token", tool: "hcloud", movedBy: "HCLOUD_CONFIG"},
	{path: ".terraform.d/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{
		path: ".terraformrc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true,
		movedBy: "TF_CLI_CONFIG_FILE",
	},
	{path: ".tofurc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true},
	{base: configHome, path: "opentofu/tofurc", what: "a Terraform token", tool: "terraform", onlyIfSecret: true},
	{base: configHome, path: "opentofu/credentials.tfrc.json", what: "a Terraform token", tool: "terraform"},
	{
		path: ".pulumi/credentials.json", what: "a Pulumi token", tool: "pulumi",
		movedBy: "PULUMI_HOME", movedPath: "credentials.json",
	},
	{path: ".vault-token", what: "a Vault token", tool: "vault"},

	// Hosting platforms and other services
	{path: ".fly/config.yml", what: "a Fly.io token", tool: "fly", movedBy: "FLY_CONFIG_DIR", movedPath: "config.yml"},
	{base: dataHome, path: "com.vercel.cli/auth.json", what: "a Vercel token", tool: "vercel", onlyIfSecret: true},
	{base: appSupport, path: "com.vercel.cli/auth.json", what: "a Vercel token", tool: "vercel", onlyIfSecret: true},
	{path: ".wrangler/config", what: "a Cloudflare token", tool: "wrangler"},
	{base: configHome, path: ".wrangler/config", what: "a Cloudflare token", tool: "wrangler"},
	{base: preferences, path: ".wrangler/config", what: "a Cloudflare token", tool: "wrangler"},
	{path: ".cloudflared/cert.pem", what: "a Cloudflare token", tool: "cloudflared", movedBy: "TUNNEL_ORIGIN_CERT"},
	{base: configHome, path: "netlify/config.json", what: "a Netlify token", tool: "netlify", onlyIfSecret: true},
	{base: preferences, path: "netlify/config.json", what: "a Netlify token", tool: "netlify", onlyIfSecret: true},
	{path: ".netlify/config.json", what: "a Netlify token", tool: "netlify", onlyIfSecret: true},
	{
		base: configHome, path: "configstore/firebase-tools.json",
		what: "a Firebase token", tool: "firebase", onlyIfSecret: true,
	},
	{path: ".supabase/access-token", what: "a Supabase token", tool: "supabase"},
	{path: ".railway/config.json", what: "a Railway token", tool: "railway", onlyIfSecret: true},
	{base: configHome, path: "stripe/config.toml", what: "Stripe keys", tool: "stripe", onlyIfSecret: true},
	{base: configHome, path: "ngrok/ngrok.yml", what: "an ngrok token", tool: "ngrok", onlyIfSecret: true},
	{base: appSupport, path: "ngrok/ngrok.yml", what: "an ngrok token", tool: "ngrok", onlyIfSecret: true},
	{path: ".clasprc.json", what: "clasp's token", tool: "clasp"},
	{
		base: cacheHome, path: "huggingface/token", what: "a Hugging Face token", tool: "hf",
		movedBy: "HF_HOME", movedPath: "token",
	},
	{
		base: cacheHome, path: "huggingface/stored_tokens", what: "a Hugging Face token", tool: "hf",
		movedBy: "HF_HOME", movedPath: "stored_tokens",
	},
	{what: "a Hugging Face token", tool: "hf", movedBy: "HF_TOKEN_PATH"},

	// Code hosts and databases
	{
		base: configHome, path: "gh/hosts.yml", what: "gh's token", tool: "gh",
		movedBy: "GH_CONFIG_DIR", movedPath: "hosts.yml",
	},
	{
		base: configHome, path: "glab-cli/config.yml", what: "glab's token", tool: "glab",
		movedBy: "GLAB_CONFIG_DIR", movedPath: "config.yml",
	},
	{base: appSupport, path: "glab-cli/config.yml", what: "glab's token", tool: "glab"},
	{base: configHome, path: "hub", what: "a GitHub token", tool: "hub"},
	{path: ".git-credentials", what: "git's saved passwords", tool: "git-credential"},
	{base: configHome, path: "git/credentials", what: "git's saved passwords", tool: "git-credential"},
	{path: ".netrc", what: "saved logins", tool: "netrc", movedBy: "NETRC"},
	{path: ".pgpass", what: "PostgreSQL passwords", tool: "psql", movedBy: "PGPASSFILE"},
	{
		path: ".pg_service.conf", what: "PostgreSQL passwords", tool: "psql", onlyIfSecret: true,
		movedBy: "PGSERVICEFILE",
	},
	{path: ".my.cnf", what: "a MySQL password", tool: "mysql", onlyIfSecret: true},
	{path: ".mylogin.cnf", what: "a MySQL password", tool: "mysql"},

	// Package registries
	{
		path: ".docker/config.json", what: "Docker's registry logins", tool: "docker", onlyIfSecret: true,
		movedBy: "DOCKER_CONFIG", movedPath: "config.json",
	},
	{
		base: configHome, path: "containers/auth.json", what: "registry logins", tool: "podman",
		movedBy: "XDG_RUNTIME_DIR", movedPath: "containers/auth.json",
	},
	{what: "registry logins", tool: "podman", onlyIfSecret: true, movedBy: "REGISTRY_AUTH_FILE"},
	{
		base: configHome, path: "helm/registry/config.json",
		what: "Helm's registry logins", tool: "helm", onlyIfSecret: true,
		movedBy: "HELM_CONFIG_HOME", movedPath: "registry/config.json",
	},
	{
		base: preferences, path: "helm/registry/config.json",
		what: "Helm's registry logins", tool: "helm", onlyIfSecret: true, movedBy: "HELM_REGISTRY_CONFIG",
	},
	{
		base: configHome, path: "helm/repositories.yaml",
		what: "Helm's repository logins", tool: "helm", onlyIfSecret: true,
		movedBy: "HELM_CONFIG_HOME", movedPath: "repositories.yaml",
	},
	{
		base: preferences, path: "helm/repositories.yaml",
		what: "Helm's repository logins", tool: "helm", onlyIfSecret: true, movedBy: "HELM_REPOSITORY_CONFIG",
	},
	{path: ".npmrc", what: "an npm token", tool: "npm", onlyIfSecret: true, movedBy: "NPM_CONFIG_USERCONFIG"},
	{path: ".yarnrc.yml", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{base: configHome, path: "pnpm/rc", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{base: configHome, path: "pnpm/auth.ini", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{base: preferences, path: "pnpm/rc", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{base: preferences, path: "pnpm/auth.ini", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{path: ".bunfig.toml", what: "an npm token", tool: "npm", onlyIfSecret: true},
	{path: ".pypirc", what: "a PyPI token", tool: "pypi"},
	{
		base: configHome, path: "pip/pip.conf", what: "a package index login", tool: "pip", onlyIfSecret: true,
		movedBy: "PIP_CONFIG_FILE",
	},
	{base: appSupport, path: "pip/pip.conf", what: "a package index login", tool: "pip", onlyIfSecret: true},
	{path: ".pip/pip.conf", what: "a package index login", tool: "pip", onlyIfSecret: true},
	{
		base: dataHome, path: "uv/credentials/credentials.toml", what: "a package index login", tool: "pip",
		movedBy: "UV_CREDENTIALS_DIR", movedPath: "credentials.toml",
	},
	{
		base: configHome, path: "pypoetry/auth.toml", what: "a package index login", tool: "poetry",
		movedBy: "POETRY_CONFIG_DIR", movedPath: "auth.toml",
	},
	{base: appSupport, path: "pypoetry/auth.toml", what: "a package index login", tool: "poetry"},
	{
		path: ".cargo/credentials.toml", what: "a crates.io token", tool: "cargo",
		movedBy: "CARGO_HOME", movedPath: "credentials.toml",
	},
	{
		path: ".cargo/credentials", what: "a crates.io token", tool: "cargo",
		movedBy: "CARGO_HOME", movedPath: "credentials",
	},
	{path: ".gem/credentials", what: "a RubyGems key", tool: "gem"},
	{base: dataHome, path: "gem/credentials", what: "a RubyGems key", tool: "gem"},

	// Build tools
	{path: ".m2/settings.xml", what: "Maven's logins", noTool: readByBuilds, onlyIfSecret: true},
	{path: ".m2/settings-security.xml", what: "Maven's master password", noTool: readByBuilds},
	{
		path: ".gradle/gradle.properties", what: "Gradle's logins", noTool: readByBuilds, onlyIfSecret: true,
		movedBy: "GRADLE_USER_HOME", movedPath: "gradle.properties",
	},
	{path: ".nuget/NuGet/NuGet.Config", what: "NuGet's logins", noTool: readByBuilds, onlyIfSecret: true},
	{
		path: ".bundle/config", what: "Bundler's logins", noTool: readByBuilds, onlyIfSecret: true,
		findSecrets: BundlerLogins, movedBy: "BUNDLE_USER_CONFIG",
	},
	{
		base: configHome, path: "composer/auth.json",
		what: "Composer's logins", noTool: readByBuilds, onlyIfSecret: true,
		movedBy: "COMPOSER_HOME", movedPath: "auth.json",
	},
	{path: ".composer/auth.json", what: "Composer's logins", noTool: readByBuilds, onlyIfSecret: true},
	{path: ".sentryclirc", what: "a Sentry token", noTool: readByBuilds, onlyIfSecret: true},

	// Password managers
	{path: ".password-store", what: "a password store", noTool: onlyPrints, movedBy: "PASSWORD_STORE_DIR"},
	{base: dataHome, path: "gopass/stores", what: "a password store", noTool: onlyPrints},
	{base: configHome, path: "op", what: "1Password's session", tool: "op"},
	{
		base: configHome, path: "Bitwarden CLI", what: "a password store", noTool: onlyPrints,
		movedBy: "BITWARDENCLI_APPDATA_DIR",
	},
	{base: appSupport, path: "Bitwarden CLI", what: "a password store", noTool: onlyPrints},
	{base: dataHome, path: "keyrings", what: "a keyring", noTool: runsOutside},
	{base: dataHome, path: "kwalletd", what: "a keyring", noTool: runsOutside},
	{base: dataHome, path: "python_keyring", what: "a keyring", noTool: onlyPrints},

	// Browsers
	{path: ".mozilla/firefox", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "mozilla/firefox", what: "browser logins", noTool: runsOutside},
	{path: "snap/firefox/common/.mozilla", what: "browser logins", noTool: runsOutside},
	{path: ".var/app/org.mozilla.firefox/.mozilla", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Firefox/Profiles", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "google-chrome", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "google-chrome", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "chromium", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "chromium", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{path: "snap/chromium/common/chromium", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{path: "snap/chromium/common/chromium", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Google/Chrome", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Google/Chrome", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Microsoft Edge", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Microsoft Edge", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{
		base: appSupport, path: "BraveSoftware/Brave-Browser",
		inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside,
	},
	{
		base: appSupport, path: "BraveSoftware/Brave-Browser",
		inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside,
	},
	{base: appSupport, path: "Arc/User Data", inEachSubdir: "Login Data", what: "browser logins", noTool: runsOutside},
	{base: appSupport, path: "Arc/User Data", inEachSubdir: "Cookies", what: "browser logins", noTool: runsOutside},
	{path: "Library/Cookies", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "microsoft-edge", what: "browser logins", noTool: runsOutside},
	{base: configHome, path: "BraveSoftware", what: "browser logins", noTool: runsOutside},

	// Coding agents. An adapter's profile lists the logins that are in its agent's own directory.
	{base: configHome, path: "github-copilot", what: "Copilot's login", noTool: anotherAgent},
	{base: configHome, path: "cursor/auth.json", what: "Cursor's login", noTool: anotherAgent},
	{path: ".cursor/mcp.json", what: "Cursor's MCP logins", noTool: anotherAgent, onlyIfSecret: true},
	{base: dataHome, path: "opencode/auth.json", what: "OpenCode's login", noTool: anotherAgent},
	{base: dataHome, path: "opencode/mcp-auth.json", what: "OpenCode's MCP logins", noTool: anotherAgent},
	{
		base: configHome, path: "Claude/claude_desktop_config.json",
		what: "Claude Desktop's MCP logins", noTool: anotherAgent, onlyIfSecret: true,
	},
	{
		base: appSupport, path: "Claude/claude_desktop_config.json",
		what: "Claude Desktop's MCP logins", noTool: anotherAgent, onlyIfSecret: true,
	},
}
