package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/fsys"
)

func TestClassify(t *testing.T) {
	for class, names := range map[Class]string{
		Dotenv: ".env .ENV .env.local .env_prod .env-old prod.env .dev.vars .dev.vars.staging " +
			".env.bak .env~ .env.sh #.env# .env2 .env(1)",
		Envrc:     ".envrc .envrc.local",
		Login:     "credentials.json Service-Account-1.json .clasprc.json id_rsa id_ed25519_work .netrc",
		Settings:  ".npmrc",
		PEM:       "server.pem",
		Keystore:  "release.jks",
		Data:      "secrets.yaml api_keys.json apiKey.txt master.key db-password.txt",
		Ambiguous: "token tokens.json keys.toml password.json",
		EnvCopy:   "env env.bak env.local _env prod.env.txt",
		Related:   "secret-scan.yml",
		Listed:    "prod.TFVARS",
		Ordinary: ".env.example .env.local.sample env.template .env.dist example.env .env.d.ts " +
			".environment env.sh env.py environment.yml " +
			"tokenizer.py tokenizer.json secrets.md keyboard.json monkey.txt id_rsa.pub debug.keystore public_key.txt",
	} {
		p := New(Dirs{}, Extra{Names: []string{"*.tfvars"}})
		for name := range strings.FieldsSeq(names) {
			if got := p.Classify(name); got != class {
				t.Errorf("%s is of class %d, want %d", name, got, class)
			}
		}
	}
}

func TestJudge(t *testing.T) {
	home, _ := fsys.Resolve(t.TempDir())
	env := map[string]string{"HOME": home, "XDG_CONFIG_HOME": home + "/xdg", "KUBECONFIG": home + "/a.yaml:/dev/null"}
	dirs, err := FindDirs(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		".npmrc": "registry=https://npm.example.com/\n", ".yarnrc.yml": "npmAuthToken: abc\n",
		"p/.env/bin/activate": "",
		"p/password.json":     `{"password": "Passwort", "resetPassword": "Set a new password"}`,
		"p/tokens.json":       `{"token": "color.primary"}`,
		"p/secret-scan.yml":   "uses: a/b@8f4b7f84864484a7bf31766abe9204da3cbe65b3",
		"p/keys.csv":          "id\n3f2b8c1e-9a4d-4e7b-8c2f-1a5d6e9b0c3d\n",
		"p/keys.json":         `{"key": "home.title"}`, "p/secrets.json": `{"password": "abc"}`,
		"p/tmp/development_secret.txt": strings.Repeat("0f3a91c4", 16),
		"p/tmp/local_secret.txt":       strings.Repeat("7be2d580", 16),
		"p/local_secret.txt":           "s3kq81mzx7Q1PLW",
		"dotfiles/netrc":               "x", "vendor/app/.git/HEAD": "",
		"p/vendor/modules.txt": "", "p/vendor/lib/.env": "",
	} {
		writeFile(t, filepath.Join(home, name), content)
	}
	for link, target := range map[string]string{
		"p/innocent": "../.aws/credentials", ".netrc": "dotfiles/netrc", "p/up": "..", "p/loop": "loop",
	} {
		_ = os.Symlink(target, filepath.Join(home, link))
	}
	p := New(dirs, Extra{Exempt: []string{home + "/fixtures", home + "/.local"}})
	for want, names := range map[Kind]string{
		Store: ".ssh .ssh/work .SSH/ID_RSA .aws/x/y .yarnrc.yml .config/gh/hosts.yml xdg/gh/hosts.yml " +
			"a.yaml p/innocent p/up/.aws " +
			"dotfiles/netrc .config/chromium/Default/Cookies",
		Project:  "q/.env q/Credentials.JSON p/secrets.json vendor/app/.env p/vendor/.env p/local_secret.txt",
		State:    ".local/state/guard/trust.json",
		ReadOnly: "xdg/guard/config.toml .config/guard",
		None: ".ssh/config .ssh/known_hosts .ssh/work.pub .awsome .npmrc .config/gh/config.yml " +
			"p/.env p/keys.json p/loop p/tmp/development_secret.txt p/tmp/local_secret.txt " +
			"p/node_modules/x/.env fixtures/.env p/password.json p/tokens.json " +
			"p/secret-scan.yml p/keys.csv p/vendor/lib/.env",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := p.JudgeTarget(filepath.Join(home, name)).Kind; got != want {
				t.Errorf("%s is of kind %d, want %d", name, got, want)
			}
		}
	}
}

// The client cleans a path before it opens it.
func TestResolveLongPath(t *testing.T) {
	dir, _ := fsys.Resolve(t.TempDir())
	if err := os.Symlink("target", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	downAndUp := strings.Repeat("/a", 100_000) + strings.Repeat("/..", 100_000)
	if got, _ := fsys.Resolve(dir + downAndUp + "/link"); got != dir+"/target" {
		t.Errorf("got %.200s", got)
	}
}

func TestExisting(t *testing.T) {
	home, _ := fsys.Resolve(t.TempDir())
	dirs, _ := FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	for name := range strings.FieldsSeq(`.ssh/work .ssh/work.pub .ssh/config .aws/credentials .kube/config .kube/cache/x
		.npmrc .config/chromium/Default/Cookies .config/chromium/Default/History .config/chromium/Other/History`) {
		writeFile(t, filepath.Join(home, name), "x\n")
	}
	var got []string
	for _, m := range New(dirs, Extra{Exempt: []string{home + "/.kube/cache"}}).Stores() {
		got = append(got, dirs.Short(m.Path))
	}
	const want = "~/.ssh/work ~/.aws ~/.kube/config ~/.config/chromium/Default/Cookies"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
