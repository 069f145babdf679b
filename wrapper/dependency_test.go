package wrapper_test

import (
	"archive/zip"
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// catUnnamed prints a file under a name that guard cannot see in the command, so only its search can protect it.
func (w *world) catUnnamed(name string, prefix ...string) string {
	w.t.Helper()
	w.Write("~/out/name", w.Path(name))
	return w.unfiltered(`cat "$(<~/out/name)"`, prefix...)
}

func TestOwnDirectoriesAreNotDependencies(t *testing.T) {
	w := usual(t)
	own := []string{
		"deploy/root@vps1/.env", "releases/app@v1.2.3/.env", "k8s/Pods/api/.env", ".cache/deploy/.env", ".venv/.env",
		".cargo/credentials.toml", ".gradle/signing/secrets.properties", ".m2/.env",
		".terraform/prod.env", ".yarn/.npmrc",
		"apps/vendor/portal/.env",
	}
	w.Write(".venv/pyvenv.cfg", "")
	for _, name := range own {
		w.Plant(name, "API_TOKEN=%s\n")
	}
	for _, name := range own {
		if w.Leaks(w.catUnnamed(name)) == 0 {
			t.Fatalf("%s does not leak without guard", name)
		}
		if w.Leaks(w.catUnnamed(name, confined...)) > 0 {
			t.Errorf("%s is readable in the sandbox", name)
		}
	}

	report := w.Run("guard", "scan").Out
	for _, name := range own {
		if d := w.hook("cat " + name); d.Verdict != "deny" {
			t.Errorf("the hook says %q to cat %s", d.Verdict, name)
		}
		if !strings.Contains(report, name+": protected file") {
			t.Errorf("guard scan does not report %s", name)
		}
	}
}

func TestDependenciesMayShipEnvFiles(t *testing.T) {
	w := usual(t)
	for _, marker := range []string{"php/vendor/autoload.php", "ios/Pods/Manifest.lock", ".venv/pyvenv.cfg"} {
		w.Write(marker, "")
	}
	for _, name := range []string{
		"node_modules/x/.env", "php/vendor/acme/lib/.env", "ios/Pods/Lib/.env", ".venv/src/lib/.env",
		".cargo/registry/src/x/.env", ".terraform/modules/x/.env", "~/.cache/tool/.env",
	} {
		secret := w.Plant(name, "API_TOKEN=%s\n")
		if !strings.Contains(w.unfiltered("cat "+name, confined...), secret) || w.hook("cat "+name).Verdict != "" {
			t.Errorf("%s is protected", name)
		}
	}
}

// go mod verify hashes every file of a module, here in a module cache inside the project.
func TestGoModVerify(t *testing.T) {
	w := usual(t)
	goProgram, err := exec.LookPath("go")
	testenv.Need(t, err == nil, "go")
	const goMod = "module example.com/lib\n"
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	for name, content := range map[string]string{"go.mod": goMod, "testdata/.env": "API_TOKEN=" + w.Secret() + "\n"} {
		file, _ := files.Create("example.com/lib@v1.0.0/" + name)
		_, _ = file.Write([]byte(content))
	}
	if err := files.Close(); err != nil {
		t.Fatal(err)
	}
	w.Write("~/proxy/example.com/lib/@v/v1.0.0.zip", archive.String())
	w.Write("~/proxy/example.com/lib/@v/v1.0.0.mod", goMod)
	w.Write("~/proxy/example.com/lib/@v/v1.0.0.info", `{"Version": "v1.0.0"}`)
	w.Write("go.mod", "module app\ngo 1.21\nrequire example.com/lib v1.0.0\n")
	goCommand := "GOPROXY=file://$HOME/proxy GOSUMDB=off GOFLAGS=-modcacherw GOMODCACHE=$PWD/mods " + goProgram
	w.Sh(goProgram + " telemetry off; " + goCommand + " mod download example.com/lib")
	w.expect(w.call(goCommand+" mod verify"), 0, "all modules verified")
}
