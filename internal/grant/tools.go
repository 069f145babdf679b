package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/words"
)

// A Tool is a program that owns a credential. The supervisor runs it for the command that calls it.
type Tool struct {
	Name string
	// Uses names the owners, in the policy's table of stores, whose files it sees, its own first.
	// It also gets the variables of each that is a tool here.
	Uses words.List
	// Vars are the prefixes of its variables.
	Vars words.List
	// Config are the paths, under the home directory, that it takes commands from.
	Config []string
	// Files are the flags and variables that may name one of its own credential files.
	Files words.List
	// Unsafe are flags, and words joined by "+" that start its arguments, with which it would run
	// the caller's code or send the credential elsewhere. With one, it gets no credential.
	Unsafe words.List
	// Only, if set, are the starts of its arguments with which it gets its credential.
	Only words.List
	// AnyEnv says that it hands the caller's variables on, so it gets those that load no code.
	AnyEnv bool
	// Passes are the prefixes of further variables of the caller's that it gets.
	Passes words.List
	// Outside says that it needs no credential, but has to see other commands' processes.
	Outside bool
}

const (
	cloud     words.List = "aws gcloud az"
	gitLogins words.List = "git-credential netrc gh glab " + cloud
	gitVars   words.List = "GCM_ GIT_TOKEN GIT_PASSWORD"
	kubeFlags words.List = "--insecure-skip-tls-verify --certificate-authority --tls-server-name --log-file --profile-output "
)

var tools = [...]Tool{
	{
		Name: "ssh", Uses: "ssh", Config: []string{".ssh"}, Files: "-i -F",
		Unsafe: "-I -E", // and all but a list of -o options
	},
	{Name: "ssh-keygen", Uses: "ssh", Files: "-f", Only: "-Y+sign -y -l -R"},
	{
		Name: "gpg", Uses: "gpg", Vars: "GPG_ GNUPGHOME", Config: []string{".gnupg"},
		Only: "-s --sign -b --detach-sign --clearsign --clear-sign -K --list-secret-keys -k --list-keys --verify --fingerprint " +
			"--import --export -e --encrypt --recv-keys --list-sigs --show-keys",
		Unsafe: "--homedir --options --agent-program --dirmngr-program --keyboxd-program --photo-viewer --exec-path " +
			"--export-secret-keys --export-secret-subkeys --export-secret-ssh-key --edit-key --passwd --change-passphrase --decrypt -d",
	},
	{Name: "git-remote-https", Uses: gitLogins, Vars: gitVars, Config: []string{".gitconfig", ".config/git/config"}},
	{
		Name: "git-lfs", Uses: gitLogins, Vars: gitVars,
		Only: "filter-process smudge pre-push push fetch pull clone prune migrate lock locks unlock",
		Passes: "GIT_LFS_SKIP_ GIT_LFS_FORCE_PROGRESS GIT_LFS_SET_LOCKABLE GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY " +
			"GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_CONFIG_KEY_ GIT_CONFIG_VALUE_ GIT_SSL_NO_VERIFY GIT_SSL_CAINFO",
	},
	{
		Name: "gh", Uses: "gh", Vars: "GH_ GITHUB_TOKEN GITHUB_ENTERPRISE_TOKEN", Config: []string{".config/gh", ".local/share/gh"},
		Unsafe: "alias+set alias+import config+set extension+install extension+create ext+install extensions+install auth+git-credential " +
			"codespace+ssh cs+ssh copilot",
	},
	{
		Name: "glab", Uses: "glab", Vars: "GLAB_ GITLAB_ OAUTH_TOKEN", Config: []string{".config/glab-cli"},
		Unsafe: "alias+set config+set auth+git-credential auth+docker-helper",
	},
	{
		Name: "aws", Uses: "aws", Vars: "AWS_", Files: "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE",
		Unsafe: "configure+set configure+import --debug",
	},
	{
		Name: "gcloud", Uses: "gcloud kubectl", Vars: "CLOUDSDK_ GOOGLE_ GCLOUD_",
		Unsafe: "--log-http --flags-file --ssh-flag --scp-flag config+config-helper meta interactive",
	},
	{Name: "gsutil", Uses: "gcloud", Vars: "BOTO_", Unsafe: "-D -DD -o"},
	{Name: "az", Uses: "az kubectl", Vars: "AZURE_ ARM_", Unsafe: "--source --index config+set interactive"},
	{
		Name: "kubectl", Uses: "kubectl " + cloud, Vars: "KUBECONFIG KUBECTL_ KUBE_", Files: "--kubeconfig KUBECONFIG",
		Only: "annotate api-resources api-versions apply attach auth autoscale certificate cluster-info config cordon cp create debug " +
			"delete describe diff drain events exec explain expose get label logs patch port-forward proxy replace rollout run " +
			"scale set taint top uncordon version wait", // Any other word starts a plugin.
		Unsafe: kubeFlags + "--server -s --kuberc config+set config+set-credentials config+set-cluster",
	},
	{
		Name: "helm", Uses: "helm kubectl docker " + cloud, Vars: "HELM_", Config: []string{".local/share/helm/plugins"}, Files: "--kubeconfig KUBECONFIG",
		Unsafe: "--post-renderer --kube-apiserver --kube-insecure-skip-tls-verify --kube-ca-file plugin",
	},
	{
		Name: "docker", Uses: "docker " + cloud, Vars: "DOCKER_ BUILDX_ BUILDKIT_", Config: []string{".docker/cli-plugins"}, AnyEnv: true,
		Unsafe: "--config -H --host",
	},
	{Name: "docker-compose", Uses: "docker " + cloud, AnyEnv: true, Unsafe: "-H --host"},
	{Name: "terraform", Uses: "terraform kubectl helm vault " + cloud, Vars: terraformVars, AnyEnv: true, Unsafe: "console"},
	{Name: "tofu", Uses: "terraform kubectl helm vault " + cloud, Vars: terraformVars, AnyEnv: true, Unsafe: "console"},
	{Name: "direnv", Only: "allow permit grant deny block revoke status reload"}, // with the project's .envrc
	{Name: "clasp", Uses: "clasp"},
	{Name: "claude", Uses: "claude", Vars: "ANTHROPIC_", Only: "mcp+list mcp+get", Unsafe: "--mcp-config --settings --plugin-dir"},

	{Name: "lsof", Outside: true, Unsafe: "-D -k -m -A"},
	{Name: "fuser", Outside: true},
	{Name: "ss", Outside: true, Unsafe: "-D --diag -F --filter -N --net"},
	{Name: "netstat", Outside: true},

	// Package managers are not run from this table. It says what publishing and --with give them.
	{Name: "npm", Uses: "npm", Vars: "NPM_ NODE_AUTH_TOKEN YARN_NPM_", Only: never},
	{Name: "pip", Uses: "pip netrc", Vars: "PIP_ UV_INDEX UV_EXTRA_INDEX UV_DEFAULT_INDEX POETRY_HTTP_BASIC_", Only: never},
	{Name: "pypi", Uses: "pypi pip", Vars: "TWINE_ UV_PUBLISH_ POETRY_PYPI_TOKEN_", Only: never},
	{Name: "cargo", Uses: "cargo", Vars: "CARGO_REGISTRY_ CARGO_REGISTRIES_", Only: never},
}

const (
	never         words.List = "\x00"
	terraformVars words.List = "TF_ TFE_ VAULT_ CLOUDFLARE_ DIGITALOCEAN_ HCLOUD_ DD_ DATADOG_ GITHUB_TOKEN GITLAB_TOKEN"
)

// Owns names the tool's own credential, among those that it uses.
func (t *Tool) Owns() string {
	own, _, _ := strings.Cut(string(t.Uses), " ")
	return own
}

// Tool returns the row for a program, or nil. The user's rows come first.
func (p *Planner) Tool(name string) *Tool {
	if name == "git-remote-http" {
		name = "git-remote-https"
	}
	for _, table := range [...][]Tool{p.Tools, tools[:]} {
		if i := slices.IndexFunc(table, func(t Tool) bool { return t.Name == name }); i >= 0 {
			return &table[i]
		}
	}
	return nil
}

// Proxied lists the tools that the supervisor runs.
func (p *Planner) Proxied() []Tool {
	if p.proxied == nil {
		p.proxied = slices.DeleteFunc(slices.Concat(p.Tools, tools[:]), func(t Tool) bool { return t.Only == never })
	}
	return p.proxied
}

// prefixes returns the prefixes of the variables that a tool may have: its own, and those of the tools it uses.
func (p *Planner) prefixes(t *Tool) words.List {
	all := t.Vars
	for _, name := range listOf(t.Uses) {
		if used := p.Tool(name); used != nil && used != t {
			all += " " + used.Vars
		}
	}
	return all
}

// toolGrant gives a tool its files, and those of its variables that are secret.
func (p *Planner) toolGrant(t *Tool) Grant {
	g := Grant{Tools: listOf(t.Uses)}
	prefixes := p.prefixes(t)
	for _, name := range p.Withheld {
		if prefixes.Any(name, strings.HasPrefix) {
			g.Vars = append(g.Vars, name)
		}
	}
	return g
}

// HasCredential reports whether a tool has anything to be given, with these stores on the machine.
func (p *Planner) HasCredential(t *Tool, stores []policy.Match) bool {
	g := p.toolGrant(t)
	return len(g.Vars) > 0 || slices.ContainsFunc(stores, g.Opens)
}

// Steers names the tool that takes commands from the file at path, or that the file would be on the PATH.
func (p *Planner) Steers(path string) string {
	if filepath.Base(path) == "known_hosts" {
		return ""
	}
	for _, t := range p.Proxied() {
		name := strings.TrimSuffix(t.Name, "-remote-https")
		if slices.ContainsFunc(t.Config, func(config string) bool { return fsys.Within(path, p.Policy.Home+"/"+config) }) {
			return name
		}
		if filepath.Base(path) == name {
			if search, _ := p.Env("PATH"); slices.Contains(filepath.SplitList(search), filepath.Dir(path)) {
				return name
			}
		}
	}
	return ""
}
