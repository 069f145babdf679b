package toolcall

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"guard/internal/programs"
	"guard/internal/shell"
)

// split splits a command as a shell would, and picks its tool.
func split(v *Vetter, command string) []string {
	argv := shell.Texts(shell.Analyze(command, shell.Options{}).Commands[0].Args)
	v.Tool = programs.FindTool(argv[0], nil)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "HOME", v.Policy.Home)
	}
	return argv[1:]
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOwners(t *testing.T) {
	v := newVetter(t)
	if err := os.MkdirAll(v.Policy.Home+"/.config/rclone", 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, v.Policy.Home+"/.config/rclone/rclone.conf", "[a]\n")
	for _, test := range []struct{ command, want string }{
		{"vault kv list secret/", given},
		{"vault status -address=http://127.0.0.1:1", refused},
		{"vault status --address http://127.0.0.1:1", refused},
		{"vault write auth/token/lookup-self", refused},
		{"rclone sync . a:b/dt=1 --filter '- *.tmp' -Pv", given},
		{"rclone version", needless},
		{"rclone config show", needless},
		{"rclone ls a,url=x:", refused},
		{"rclone ls :sftp:", refused},
		{"rclone ls a: --webdav-url x", refused},
		{"rclone ls a: --dump auth", refused},
		{"rclone copy -L . a:", refused},
		{"rclone copy HOME/.config/rclone out", refused},
		{"sops set a.yaml k v", given},
		{"sops exec-env a.yaml sh", refused},
		{"sops -r -i --add-age x a.yaml -e", refused},
		{"sops updatekeys a.yaml", needless},
		{"podman pull x", given},
		{"podman run x", needless},
		{"podman --runtime x pull y", refused},
		{"doctl compute droplet list -o json", given},
		{"doctl account get -u http://127.0.0.1:1", refused},
		{"doctl compute droplet list --tag-name -o --api-url=x", refused},
		{"doctl compute droplet list --tag-name -- --api-url=x", refused},
		{"az monitor metrics list --resource x", given},
		{"az rest --url http://127.0.0.1:1 --resource https://management.azure.com/", refused},
		{"netlify api listSites", given},
		{"netlify api getEnvVars --data '{}'", refused},
		{"pulumi stack ls", given},
		{"pulumi up", refused},
		{"pulumi up --help", needless},
		{"wrangler deploy --dry-run", needless},
		{"firebase deploy --only functions:list --help", needless},
		{"heroku releases -a app", given},
		{"heroku local web", needless},
		{"heroku pg:psql", refused},
		{"vercel ls", given},
		{"vercel --version", needless},
		{"vercel --prod", refused},
		{"supabase start", needless},
		{"supabase db push", given},
		{"pg_dump -h db app", given},
		{"pg_dump 'host=db hostaddr=127.0.0.2'", refused},
		{"pg_dump 'postgres://db/?host%61ddr=127.0.0.2'", refused},
		{"pg_basebackup -D out -R", refused},
		{"mysql --default-character-set=utf8 app -e 'select 1'", given},
		{"mysql --loose-plugin_dir=.", refused},
		{"mysql --print-def", refused},
		{"mysql --defaults-file=./my.cnf", refused},

		// Paths on another machine.
		{"kubectl cp f 'pod:~/'", given},
		{"kubectl -n a cp f ns/pod:HOME/", given},
		{"kubectl exec pod -it -- ls -s HOME", given},
		{"gcloud compute scp f 'vm:~/'", given},
		{"docker cp f c:HOME", given},
		{"kubectl cp HOME pod:/x", refused},
		{"kubectl --as exec cp -- HOME/.kube/config pod:/x", refused},
		{"docker run -v HOME:/x image", refused},
	} {
		args := split(&v, test.command)
		access, err := v.Args(args)
		if got := outcome(access, err); got != test.want {
			t.Errorf("%s: the credential is %s (%v), want %s", test.command, got, err, test.want)
		}
	}
}

func TestVariablesThatChooseAServer(t *testing.T) {
	v := newVetter(t)
	for command, accepted := range map[string]bool{
		"vault VAULT_NAMESPACE=a": true, "vault VAULT_ADDR=x": false, "rclone RCLONE_CONFIG_A_URL=x": false,
		"psql PGHOST=a": true, "psql PGHOSTADDR=127.0.0.2": false, "mysql MYSQL_HOST=a": false,
		"hf HF_ENDPOINT=x": false, "sops SOPS_AGE_KEY_CMD=x": false, "fly FLY_API_BASE_URL=x": false,
		"kubectl DIGITALOCEAN_API_URL=x": false, "terraform VAULT_ADDR=x": true,
	} {
		pairs := split(&v, command)
		if _, err := v.Env(pairs, v.Tool.Vars); (err == nil) != accepted {
			t.Errorf("%s: got %v", command, err)
		}
	}
}

// A recorder is a [Courier] that keeps what it is given.
type recorder struct{ once, public string }

func (r *recorder) Once(content string) (string, error) {
	r.once += content
	return "/dev/fd/" + strconv.Itoa(len(r.once)), nil
}

func (r *recorder) Public(content string) (string, error) {
	r.public += content
	return "/public", nil
}

func TestPsqlGetsOnlyThePasswordOfItsServer(t *testing.T) {
	v := newVetter(t)
	write(t, v.Policy.Home+"/.pgpass", "\ufeff#db:*:*:*:no\r\ndb:5432:app:me:pw-app\r\ndb:5432:*:me:pw\\:db\n"+
		"localhost:5432:*:me:pw-local\n")
	write(t, v.Policy.Home+"/.pg_service.conf", "[a]\nhost=svc\nuser=me\npassword=pw-svc\n[b]\nhost=db\nuser=me\n")
	for command, want := range map[string]string{
		"psql -h db app me":                       "pw-app",
		"psql -qXAt -hdb -Ume other":              "pw:db",
		"psql --ho=db --user me -d app":           "pw-app",
		"psql postgres://me@db/app":               "pw-app",
		`psql "host = db user='me' dbname=app"`:   "pw-app",
		"psql -U me":                              "pw-local",
		"psql service=a":                          "pw-svc",
		"psql 'service=b dbname=app'":             "pw-app",
		"psql -h db -U me -p 1":                   "",
		"psql -h db -U me host=other":             "",
		"psql 'postgres://me@db/app?host=other'":  "",
		"psql 'postgres://me@db,other/app'":       "",
		"psql 'postgres://me@db/app#?host=other'": "",
		"psql -U me -h db hostaddr=127.0.0.2":     "",
		"psql -U me -h db -d host=":               "",
		"psql -U me -c -hdb -h other":             "",
		"psql -U me --cluster 15/other:1":         "",
		"psql -h db -U me -o '|cat'":              "",
		"psql -h db -U me --help=commands":        "",
		"psql -h other service=a":                 "",
		"psql postgres://me:own@db/app":           "",
	} {
		var r recorder
		args := split(&v, command)
		_, _ = v.Handover(args, func(string) string { return "" }, &r)
		_, got, _ := strings.Cut(r.once, "password=")
		if got, _, _ = strings.Cut(got, "\n"); got != want || strings.Contains(r.public, "pw") {
			t.Errorf("%s: got %q and the public %q, want %q", command, got, r.public, want)
		}
	}
}

func TestMySQLGetsItsPasswordForItsOwnServers(t *testing.T) {
	v := newVetter(t)
	write(t, v.Policy.Home+"/.my.cnf", "[client]\r\nhost = \"db\" # main\r\npassword=pw\r\n")
	for command, given := range map[string]bool{
		"mysql app": true, "mysql -h db -P3306": true, "mysqldump --defaults-file=HOME/.my.cnf app": true,
		"mysql -h other": false, "mysql -h 127.0.0.1": false, "mysql --hos=other": false, "mysql -BP1": false,
		"mysql --loose-host=other": false, "mysql -S /tmp/s": false, "mysql --user -u -hother": false,
		"mysql --no-defaults": false,
	} {
		var r recorder
		args := split(&v, command)
		if _, err := v.Handover(args, nil, &r); strings.Contains(r.once, "password=pw") != given {
			t.Errorf("%s: got %q and %v", command, r.once, err)
		}
	}
}

func FuzzLoginParsers(f *testing.F) {
	f.Add(strings.Repeat("\x10\x00\x00\x00", 12))
	for _, seed := range []string{"host='a' b = c", "postgres://a:b@[::1]:1/d?e=f", `a\:b:*:*:*:c`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, ok := parseConnection(text); ok && s == nil {
			t.Error("no settings")
		}
		if got := (target{}).passwordIn(text); strings.Contains(got, "\n") {
			t.Errorf("the password %q would add a line to the service file", got)
		}
		if got := decodeLoginFile(text); len(got) > len(text) {
			t.Errorf("%d bytes came of %d", len(got), len(text))
		}
	})
}
