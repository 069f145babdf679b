package programs

import "guard/internal/words"

// CommonValues are flags that take a value in most tools that have them.
const CommonValues words.List = "-n --namespace --context --profile --region --project -R --repo -o --output"

// SSHValues are the flags of ssh that take a value.
const SSHValues words.List = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"

const (
	// ToolCallers get no credential themselves, but have to be steered to the tools that do.
	ToolCallers words.List = "git scp sftp"
	// CalledByTools are the programs that a tool with a credential starts, and that must not inherit it.
	CalledByTools words.List = "git ssh"
)

const (
	clouds    words.List = "aws gcloud az"
	gitLogins words.List = "git-credential netrc gh glab " + clouds
	gitVars   words.List = "GCM_ GIT_TOKEN GIT_PASSWORD"
)

// tools has the rows for keys, git and package managers. The other tables of tools are in the files beside this one.
var tools = [...]Tool{
	// Keys.
	{
		Name:     "ssh",
		Uses:     "ssh",
		Config:   []string{".ssh"},
		Files:    "-i -F",
		Unsafe:   Calls{Flags: "-I -E"},
		Behavior: Behavior{Protocol: SSH, Values: SSHValues, FlagsFirst: true, SSHKeys: true},
	},
	{
		Name:  "ssh-keygen",
		Uses:  "ssh",
		Files: "-f",
		Only:  Calls{Flags: "-y -l -R", Options: []Option{{Flag: "-Y", Value: "sign"}}},
		Behavior: Behavior{
			Values:    "-f -n -Y -O -E -R",
			SafeFlags: "-Y -n -f -U -O -y -l -E -R -q -v",
			SSHKeys:   true,
		},
	},
	{
		Name:   "gpg",
		Uses:   "gpg",
		Vars:   "GPG_ GNUPGHOME",
		Config: []string{".gnupg"},
		Only: Calls{
			Flags: "-s --sign -b --detach-sign --clearsign --clear-sign -K --list-secret-keys -k --list-keys " +
				"--verify --fingerprint --import --export -e --encrypt --recv-keys --list-sigs --show-keys",
		},
		Unsafe: Calls{
			Flags: "--homedir --options --agent-program --dirmngr-program --keyboxd-program --photo-viewer " +
				"--exec-path --export-secret-keys --export-secret-subkeys --export-secret-ssh-key --edit-key " +
				"--passwd --change-passphrase --decrypt -d",
		},
		Behavior: Behavior{Values: "-u -r -o", Abbreviates: true},
	},

	{
		Name: "sops",
		Uses: "sops gpg " + clouds, // A file could name any server for Vault's token.
		Vars: "SOPS_",
		// Among the others are commands that fetch a key, and recipients for whom to encrypt.
		Settable: "SOPS_AGE_RECIPIENTS",
		Files:    "SOPS_AGE_KEY_FILE",
		Only:     Calls{Verbs: "encrypt decrypt set unset", Flags: "-e --encrypt -d --decrypt --set"},
		// A file names its own recipients and key servers, and a command can add itself to those.
		Unsafe: Calls{
			Flags:    "-r --rotate --keyservice --ignore-mac --hc-vault-transit",
			Verbs:    "rotate updatekeys groups publish keyservice edit",
			Patterns: "-add-* --add-* -keyservice* -ignore-mac* -rotate* -hc-vault* -decrypt*",
		},
		RunsCode: Calls{Verbs: "exec-env exec-file"},
	},
	{
		Name:     "vault",
		Aliases:  "bao",
		Uses:     "vault",
		Vars:     "VAULT_ BAO_",
		Settable: "VAULT_NAMESPACE VAULT_FORMAT VAULT_TOKEN VAULT_CLI_NO_COLOR BAO_NAMESPACE BAO_FORMAT BAO_TOKEN",
		Config:   []string{".vault", ".bao"},
		Unsafe: Calls{
			Flags:    "-address -agent-address -ca-cert -ca-path -tls-skip-verify -tls-server-name -wrap-ttl",
			Verbs:    "agent proxy server ssh debug login unwrap",
			Patterns: "*auth/token*",
		},
		Behavior: Behavior{OneDash: true},
	},
	{
		Name:     "op",
		Uses:     "op",
		Vars:     "OP_",
		Settable: "OP_ACCOUNT OP_FORMAT",
		Only: Calls{
			Verbs:   "whoami read",
			Phrases: [][]string{{"account", "list"}, {"vault", "list"}, {"item", "list"}, {"item", "get"}},
		},
		Unsafe:   Calls{Flags: "--config --debug --share-link", Verbs: "plugin inject signin"},
		RunsCode: Calls{Verbs: "run"},
	},

	// git and its hosts.
	{
		Name:     "git-remote-https",
		Aliases:  "git-remote-http",
		PartOf:   "git",
		Uses:     gitLogins,
		Vars:     gitVars,
		Config:   []string{".gitconfig", ".config/git/config"},
		Behavior: Behavior{Protocol: GitTransport},
	},
	{
		Name: "git-lfs",
		Uses: gitLogins,
		Vars: gitVars,
		Only: Calls{Verbs: "filter-process smudge pre-push push fetch pull clone prune migrate lock locks unlock"},
		Passes: "GIT_LFS_SKIP_ GIT_LFS_FORCE_PROGRESS GIT_LFS_SET_LOCKABLE GIT_WORK_TREE GIT_INDEX_FILE " +
			"GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_CONFIG_KEY_ " +
			"GIT_CONFIG_VALUE_ GIT_SSL_NO_VERIFY GIT_SSL_CAINFO",
		Behavior: Behavior{Protocol: GitLFS},
	},
	{
		Name:   "gh",
		Uses:   "gh",
		Vars:   "GH_ GITHUB_TOKEN GITHUB_ENTERPRISE_TOKEN",
		Config: []string{".config/gh", ".local/share/gh"},
		Unsafe: Calls{
			Verbs: "copilot",
			Phrases: [][]string{
				{"alias", "set"}, {"alias", "import"}, {"config", "set"}, {"auth", "git-credential"},
				{"extension", "install"}, {"extension", "create"}, {"ext", "install"}, {"extensions", "install"},
				{"codespace", "ssh"}, {"cs", "ssh"},
			},
		},
		Behavior: Behavior{Posts: true},
	},
	{
		Name:   "glab",
		Uses:   "glab",
		Vars:   "GLAB_ GITLAB_ OAUTH_TOKEN",
		Config: []string{".config/glab-cli"},
		Unsafe: Calls{
			Phrases: [][]string{
				{"alias", "set"}, {"config", "set"}, {"auth", "git-credential"}, {"auth", "docker-helper"},
			},
		},
		Behavior: Behavior{Posts: true},
	},
	{
		Name: "hub",
		Uses: "hub",
		Only: Calls{Verbs: "api ci-status create fork gist issue pr pull-request release"},
		// hub expands git's aliases, and with these flags it starts git's editor.
		Unsafe:   Calls{Flags: "-c -e --edit --exec-path"},
		Behavior: Behavior{Posts: true},
	},

	// Other developer tools.
	{
		Name:     "direnv",
		Only:     Calls{Verbs: "allow permit grant deny block revoke status reload"},
		Behavior: Behavior{ReadsEnvrc: true},
	},
	{
		Name:   "claude",
		Uses:   "claude",
		Vars:   "ANTHROPIC_",
		Only:   Calls{Phrases: [][]string{{"mcp", "list"}, {"mcp", "get"}}},
		Unsafe: Calls{Flags: "--mcp-config --settings --plugin-dir"},
	},

	// Tools that find the process behind a port or a file.
	{
		Name:     "lsof",
		Outside:  true,
		Unsafe:   Calls{Flags: "-D -k -m -A"},
		Behavior: Behavior{Attached: "-i -s -p -c -u -d -F -g"},
	},
	{Name: "fuser", Outside: true},
	{
		Name:     "ss",
		Outside:  true,
		Unsafe:   Calls{Flags: "-D --diag -F --filter -N --net"},
		Behavior: Behavior{Abbreviates: true},
	},
	{Name: "netstat", Outside: true},

	// The logins of package managers. packages.go says when each is given.
	{Name: "npm", NotProxied: true, Uses: "npm", Vars: "NPM_ NODE_AUTH_TOKEN YARN_NPM_"},
	{
		Name:       "pip",
		NotProxied: true,
		Uses:       "pip netrc",
		Vars:       "PIP_ UV_INDEX UV_EXTRA_INDEX UV_DEFAULT_INDEX POETRY_HTTP_BASIC_",
	},
	{Name: "poetry", NotProxied: true, Uses: "poetry pip netrc"},
	{Name: "gem", NotProxied: true, Uses: "gem", Vars: "GEM_HOST_API_KEY"},
	{Name: "pypi", NotProxied: true, Uses: "pypi pip poetry", Vars: "TWINE_ UV_PUBLISH_ POETRY_PYPI_TOKEN_"},
	{Name: "cargo", NotProxied: true, Uses: "cargo", Vars: "CARGO_REGISTRY_ CARGO_REGISTRIES_"},
}
