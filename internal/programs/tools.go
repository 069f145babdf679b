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
	clouds        words.List = "aws gcloud az"
	gitLogins     words.List = "git-credential netrc gh glab " + clouds
	gitVars       words.List = "GCM_ GIT_TOKEN GIT_PASSWORD"
	terraformUses words.List = "terraform kubectl helm vault " + clouds
	terraformVars words.List = "TF_ TFE_ VAULT_ CLOUDFLARE_ DIGITALOCEAN_ HCLOUD_ DD_ DATADOG_ " +
		"GITHUB_TOKEN GITLAB_TOKEN"
)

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

	// git and its hosts.
	{
		Name:     "git-remote-https",
		Alias:    "git-remote-http",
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
	},

	// Clouds.
	{
		Name:   "aws",
		Uses:   "aws",
		Vars:   "AWS_",
		Files:  "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE",
		Unsafe: Calls{Flags: "--debug", Phrases: [][]string{{"configure", "set"}, {"configure", "import"}}},
		Behavior: Behavior{
			Abbreviates: true,
			Edits:       []Edit{{Command: []string{"eks", "update-kubeconfig"}, Tool: "kubectl", Unless: "--dry-run"}},
		},
	},
	{
		Name: "gcloud",
		Uses: "gcloud kubectl",
		Vars: "CLOUDSDK_ GOOGLE_ GCLOUD_",
		Unsafe: Calls{
			Flags:   "--log-http --flags-file --ssh-flag --scp-flag",
			Verbs:   "meta interactive",
			Phrases: [][]string{{"config", "config-helper"}},
		},
	},
	{Name: "gsutil", Uses: "gcloud", Vars: "BOTO_", Unsafe: Calls{Flags: "-D -DD -o"}},
	{
		Name:   "az",
		Uses:   "az kubectl",
		Vars:   "AZURE_ ARM_",
		Unsafe: Calls{Flags: "--source --index", Verbs: "interactive", Phrases: [][]string{{"config", "set"}}},
	},

	// Clusters, containers and infrastructure.
	{
		Name:  "kubectl",
		Uses:  "kubectl " + clouds,
		Vars:  "KUBECONFIG KUBECTL_ KUBE_",
		Files: "--kubeconfig KUBECONFIG",
		Only: Calls{ // Any other subcommand starts a plugin.
			Verbs: "annotate api-resources api-versions apply attach auth autoscale certificate cluster-info " +
				"config cordon cp create debug delete describe diff drain events exec explain expose get label " +
				"logs patch port-forward proxy replace rollout run scale set taint top uncordon version wait",
		},
		Unsafe: Calls{
			Flags: "--insecure-skip-tls-verify --certificate-authority --tls-server-name --log-file " +
				"--profile-output --server -s --kuberc",
			Phrases: [][]string{{"config", "set"}, {"config", "set-credentials"}, {"config", "set-cluster"}},
		},
	},
	{
		Name:   "helm",
		Uses:   "helm kubectl docker " + clouds,
		Vars:   "HELM_",
		Config: []string{".local/share/helm/plugins"},
		Files:  "--kubeconfig KUBECONFIG",
		Unsafe: Calls{
			Flags: "--post-renderer --kube-apiserver --kube-insecure-skip-tls-verify --kube-ca-file",
			Verbs: "plugin",
		},
	},
	{
		Name:     "docker",
		Uses:     "docker " + clouds,
		Vars:     "DOCKER_ BUILDX_ BUILDKIT_",
		Config:   []string{".docker/cli-plugins"},
		AnyEnv:   true,
		Unsafe:   Calls{Flags: "--config -H --host"},
		Behavior: Behavior{Values: "--config -H --host -c --context -l --log-level", FlagsFirst: true},
	},
	{Name: "docker-compose", Uses: "docker " + clouds, AnyEnv: true, Unsafe: Calls{Flags: "-H --host"}},
	{Name: "terraform", Uses: terraformUses, Vars: terraformVars, AnyEnv: true, Unsafe: Calls{Verbs: "console"}},
	{Name: "tofu", Uses: terraformUses, Vars: terraformVars, AnyEnv: true, Unsafe: Calls{Verbs: "console"}},

	// Other developer tools.
	{
		Name:     "direnv",
		Only:     Calls{Verbs: "allow permit grant deny block revoke status reload"},
		Behavior: Behavior{ReadsEnvrc: true},
	},
	{Name: "clasp", Uses: "clasp"},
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
	{Name: "pypi", NotProxied: true, Uses: "pypi pip", Vars: "TWINE_ UV_PUBLISH_ POETRY_PYPI_TOKEN_"},
	{Name: "cargo", NotProxied: true, Uses: "cargo", Vars: "CARGO_REGISTRY_ CARGO_REGISTRIES_"},
}
