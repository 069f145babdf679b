package programs

import "guard/internal/words"

const (
	// clusterUses has the clouds too, because a kubeconfig may run one of their programs for a token.
	clusterUses words.List = "kubectl doctl oci " + clouds
	// registryUses has them for the same reason: a registry's credential helper is often a cloud's program.
	registryUses words.List = "podman docker " + clouds

	terraformUses words.List = "terraform helm vault " + clusterUses
	terraformVars words.List = "TF_ TFE_ VAULT_ CLOUDFLARE_ DIGITALOCEAN_ HCLOUD_ DD_ DATADOG_ " +
		"GITHUB_TOKEN GITLAB_TOKEN"
)

// cloudTools has the rows for clouds, clusters and containers.
var cloudTools = [...]Tool{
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
		Name: "bq",
		Uses: "gcloud",
		Unsafe: Calls{
			Flags:    "-api -apilog -bigqueryrc -flagfile -discovery_file -httplib2_debuglevel",
			Verbs:    "shell",
			Patterns: "*-proxy_*",
		},
		Behavior: Behavior{OneDash: true, Abbreviates: true},
	},
	{
		Name:   "cloud-sql-proxy",
		Uses:   "gcloud",
		Unsafe: Calls{Flags: "--sqladmin-api-endpoint --config-file --universe-domain"},
	},
	{
		Name: "az",
		Uses: "az kubectl",
		Vars: "AZURE_ ARM_",
		// az rest sends a token to any address, and can call each operation that returns a key.
		Unsafe: Calls{Flags: "--source --index", Verbs: "interactive rest", Phrases: [][]string{{"config", "set"}}},
	},

	{
		Name:     "doctl",
		Uses:     "doctl",
		Vars:     "DIGITALOCEAN_",
		Settable: "DIGITALOCEAN_CONTEXT DIGITALOCEAN_ACCESS_TOKEN",
		Unsafe: Calls{
			Flags: "-u --api-url -c --config --trace",
			Verbs: "serverless sandbox sbx sls",
			// doctl has short forms of its subcommands, so these are matched wherever they stand.
			Patterns: "exec-credential docker-config config plugin dev",
		},
		Behavior: Behavior{
			Edits: []Edit{{Command: []string{"kubernetes", "cluster", "kubeconfig", "save"}, Tool: "kubectl"}},
		},
	},
	{
		Name:     "hcloud",
		Uses:     "hcloud",
		Vars:     "HCLOUD_",
		Settable: "HCLOUD_CONTEXT HCLOUD_TOKEN",
		Unsafe:   Calls{Flags: "--endpoint --hetzner-endpoint --config --debug --debug-file", Verbs: "config"},
	},
	{
		Name:     "oci",
		Uses:     "oci",
		Vars:     "OCI_",
		Settable: "OCI_CLI_PROFILE OCI_CLI_REGION OCI_CLI_AUTH",
		Unsafe:   Calls{Flags: "--config-file --cli-rc-file --debug -d", Verbs: "setup session"},
	},

	// Object storage.
	{
		Name:     "rclone",
		Uses:     "rclone " + clouds,
		Vars:     "RCLONE_",
		Settable: "RCLONE_PROGRESS RCLONE_TRANSFERS", // A variable can stand for any flag, or change a remote.
		Files:    "--config RCLONE_CONFIG",
		Only: Calls{
			Verbs: "about cat check checksum cleanup copy copyto dedupe delete deletefile hashsum link listremotes " +
				"ls lsd lsf lsjson lsl md5sum mkdir move moveto purge rcat rmdir rmdirs sha1sum size sync bisync " +
				"touch tree",
		},
		// In "remote,url=...:" and ":sftp:" an operand changes a remote, or makes a new one.
		Unsafe: Calls{Verbs: "config backend rc rcd serve mount authorize", Patterns: "*,*=*:* :*"},
		Behavior: Behavior{
			Values: "--config --include --exclude --filter -f --format -F",
			// Each kind of remote adds flags that name its server, or a command to run.
			SafeFlags: "--config -n --dry-run -v --verbose -q --quiet -P --progress -R --recursive -u --update " +
				"-c --checksum -I --ignore-times --size-only --ignore-existing --ignore-case --fast-list " +
				"--include --exclude --filter -f --include-from --exclude-from --filter-from --files-from " +
				"--max-age --min-age --max-size --min-size --max-depth --max-delete --transfers --checkers " +
				"--bwlimit --retries --low-level-retries --timeout --contimeout --stats --stats-one-line " +
				"--log-level --log-file --json --long --format -F --separator --files-only --dirs-only --hash " +
				"--csv --absolute --head --tail --count --offset --one-way --download --delete-excluded " +
				"--delete-after --delete-before --backup-dir --suffix --no-traverse --no-check-dest --resync " +
				"--create-empty-src-dirs --delete-empty-src-dirs --leave-root --track-renames -M --metadata " +
				"--human-readable --header-upload --expire --skip-links --s3-acl --s3-storage-class " +
				"--s3-chunk-size --s3-upload-concurrency --s3-no-check-bucket --drive-shared-with-me -h --help",
		},
	},
	{
		Name: "s3cmd",
		Uses: "s3cmd aws",
		Unsafe: Calls{
			Flags: "-c --config --configure --dump-config -d --debug -F --follow-symlinks",
		},
		Behavior: Behavior{Abbreviates: true},
	},

	// Programs that borrow the login of AWS.
	{Name: "eksctl", Uses: "aws kubectl", Unsafe: Calls{Flags: "--kubeconfig -v --verbose", Verbs: "anywhere enable"}},
	{
		Name:     "sam",
		Uses:     "aws",
		Only:     Calls{Verbs: "deploy package publish delete list logs traces validate remote"},
		Unsafe:   Calls{Flags: "--debug --hook-name"},
		RunsCode: Calls{Verbs: "sync local"},
	},
	{
		Name:     "cdk",
		Uses:     "aws",
		RunsCode: Calls{Verbs: "deploy diff destroy bootstrap import watch rollback drift gc"},
		FromNPM:  true,
	},
	{
		Name:     "serverless",
		Aliases:  "sls sst",
		Uses:     "aws",
		RunsCode: Calls{Verbs: "deploy remove info invoke logs rollback dev diff refresh"},
		FromNPM:  true,
	},

	// Clusters, containers and infrastructure.
	{
		Name:    "kubectl",
		Aliases: "oc",
		Uses:    clusterUses,
		Vars:    "KUBECONFIG KUBECTL_ KUBE_",
		Files:   "--kubeconfig KUBECONFIG",
		Only: Calls{ // Any other subcommand starts a plugin.
			Verbs: "annotate api-resources api-versions apply attach auth autoscale certificate cluster-info " +
				"config cordon cp create debug delete describe diff drain events exec explain expose get label " +
				"logs patch port-forward proxy replace rollout run scale set taint top uncordon version wait " +
				"whoami project projects status",
		},
		Unsafe: Calls{
			Flags: "--insecure-skip-tls-verify --certificate-authority --tls-server-name --log-file " +
				"--profile-output --server -s --kuberc",
			Phrases: [][]string{{"config", "set"}, {"config", "set-credentials"}, {"config", "set-cluster"}},
		},
		Behavior: Behavior{RemoteCopy: "cp", RemoteRun: "exec run debug"},
	},
	{
		Name:   "helm",
		Uses:   "helm docker " + clusterUses,
		Vars:   "HELM_",
		Config: []string{".local/share/helm/plugins", "Library/helm/plugins"},
		Files:  "--kubeconfig KUBECONFIG",
		Unsafe: Calls{
			Flags: "--post-renderer --kube-apiserver --kube-insecure-skip-tls-verify --kube-ca-file",
			Verbs: "plugin",
		},
	},
	{
		Name:   "docker",
		Uses:   "docker " + clouds,
		Vars:   "DOCKER_ BUILDX_ BUILDKIT_",
		Config: []string{".docker/cli-plugins"},
		AnyEnv: true,
		Unsafe: Calls{Flags: "--config -H --host"},
		Behavior: Behavior{
			Values:     "--config -H --host -c --context -l --log-level",
			FlagsFirst: true,
			RemoteCopy: "cp",
		},
	},
	{Name: "docker-compose", Uses: "docker " + clouds, AnyEnv: true, Unsafe: Calls{Flags: "-H --host"}},
	{
		Name:    "podman",
		Aliases: "buildah",
		Uses:    registryUses,
		Config:  []string{".config/containers/containers.conf"},
		Files:   "--authfile REGISTRY_AUTH_FILE",
		// A container or a build could mount the login, so those have to find their images pulled.
		Only: Calls{Verbs: "pull push search login logout manifest"},
		Unsafe: Calls{
			Flags: "--runtime --conmon --hooks-dir --module --storage-opt --network-cmd-path --cert-dir " +
				"--registries-conf --url --compat-auth-file",
			Verbs: "run create build bud unshare exec compose image container",
		},
	},
	{
		Name:   "skopeo",
		Uses:   registryUses,
		Files:  "--authfile --src-authfile --dest-authfile REGISTRY_AUTH_FILE",
		Unsafe: Calls{Flags: "--registries-conf --compat-auth-file", Verbs: "experimental-image-proxy"},
	},
	{
		Name:    "flux",
		Aliases: "stern kubectx kubens istioctl velero tkn kubeseal",
		Uses:    clusterUses,
		Files:   "--kubeconfig KUBECONFIG",
		Unsafe: Calls{
			Flags: "--server --insecure-skip-tls-verify --certificate-authority --tls-server-name " +
				"--with-credentials --recovery-unseal",
			Verbs: "plugin create-remote-secret",
		},
	},
	{
		Name:    "kind",
		Aliases: "k3d",
		Uses:    "kubectl",
		Vars:    "KIND_ K3D_",
		Files:   "--kubeconfig KUBECONFIG",
		Only:    Calls{Verbs: "create delete export cluster"},
	},
	{
		Name:     "skaffold",
		Aliases:  "tilt helmfile",
		Uses:     "helm docker " + clusterUses,
		RunsCode: Calls{Verbs: "run dev debug deploy delete apply up down ci sync diff destroy status"},
	},
	{
		Name:     "terraform",
		Aliases:  "tofu",
		Uses:     terraformUses,
		Vars:     terraformVars,
		AnyEnv:   true,
		Unsafe:   Calls{Verbs: "console"},
		Behavior: Behavior{Protocol: Terraform},
	},
	{
		Name:     "terragrunt",
		Uses:     terraformUses,
		RunsCode: Calls{Verbs: "init plan apply destroy import refresh state run run-all"},
	},
	{
		Name:     "pulumi",
		Uses:     "pulumi " + clusterUses,
		Vars:     "PULUMI_",
		Settable: "PULUMI_STACK PULUMI_CONFIG_PASSPHRASE PULUMI_SKIP_UPDATE_CHECK PULUMI_SKIP_CONFIRMATIONS",
		Config:   []string{".pulumi/plugins"},
		Only:     Calls{Verbs: "whoami login logout org stack config state cancel"},
		// A stack's secrets could be encrypted anew, for a key of the command's.
		Unsafe: Calls{
			Flags:   "-v --verbose --tracing",
			Verbs:   "env plugin package",
			Phrases: [][]string{{"stack", "change-secrets-provider"}, {"config", "get"}, {"config", "cp"}},
		},
		RunsCode: Calls{Verbs: "up update preview pre destroy down refresh import watch"},
	},
}
