//go:build bench

package speed

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// peerScanners are compared with guard if they are on the PATH. Neither is asked to open archives, which guard does not do.
var peerScanners = [...]string{"betterleaks", "gitleaks"}

// scanCommand returns the command with which a scanner writes its findings in dir to ~/report, as JSON.
func scanCommand(b *testing.B, scanner, dir string) []string {
	if scanner == "guard" {
		return []string{"sh", "-c", `guard scan --json "$0" > ~/report; test $? != 2`, dir}
	}
	path, err := exec.LookPath(scanner)
	testenv.Need(b, err == nil, scanner)
	return []string{"sh", "-c", `"$1" dir "$0" --max-archive-depth 0 --exit-code 0 -f json -r ~/report`, dir, path}
}

// A finding has what the reports of all three have in common.
type finding struct {
	File            string
	Line, StartLine int
}

// flagged returns the lines on which a scanner finds something.
func flagged(b *testing.B, w *testenv.World, scanner, dir string) map[finding]bool {
	if r := w.Run(scanCommand(b, scanner, dir)...); r.Status != 0 {
		b.Fatal(r.Out)
	}
	var list []finding
	if err := json.Unmarshal([]byte(w.Read("~/report")), &list); err != nil {
		b.Fatal(err)
	}
	lines := map[finding]bool{}
	for _, f := range list {
		lines[finding{File: f.File, Line: f.Line + f.StartLine}] = true
	}
	return lines
}

// corpus copies the files of a tree that keep accepts, and returns where they are and their size.
// The peers pass over directories called node_modules or vendor, so those get other names.
func corpus(b *testing.B, w *testenv.World, from string, keep func(name string) bool) (dir string, size int) {
	dir = w.Path("~/" + strings.ReplaceAll(filepath.Base(from), "_", "-"))
	rename := strings.NewReplacer("node_modules", "node-modules", "vendor", "borrowed", ".gitignore", "ignore")
	err := filepath.WalkDir(from, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || !keep(path) {
			return err
		}
		data, err := os.ReadFile(path)
		w.Write(dir+rename.Replace(strings.TrimPrefix(path, from)), string(data))
		size += len(data)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return dir, size
}

func goSource(b *testing.B) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(string(root)) + "/src"
}

func BenchmarkScanSpeed(b *testing.B) {
	w := usual(b)
	dir, size := corpus(b, w, goSource(b), func(name string) bool { return strings.HasSuffix(name, ".go") })
	for name, dir := range map[string]string{fmt.Sprint(size>>20, "MB"): dir, "one-file": w.Path("a.go")} {
		b.Run(name, func(b *testing.B) {
			compare(b, w, scanCommand(b, "betterleaks", dir), scanCommand(b, "guard", dir))
		})
	}
}

// No key in these trees opens anything of the user's, so each line with a finding counts as a false alarm.
// GUARD_BENCH_TREES lists more of them, such as a node_modules.
func BenchmarkScanFalseAlarms(b *testing.B) {
	for _, tree := range append(filepath.SplitList(os.Getenv("GUARD_BENCH_TREES")), goSource(b)) {
		w := usual(b)
		dir, size := corpus(b, w, tree, func(string) bool { return true })
		for _, scanner := range append([]string{"guard"}, peerScanners[:]...) {
			b.Run(fmt.Sprintf("%s-%dMB/%s", filepath.Base(tree), size>>20, scanner), func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(float64(len(flagged(b, w, scanner, dir))), "lines")
				}
			})
		}
	}
}

// The peer is the same push under guard exec with the scan switched off.
func BenchmarkScanPush(b *testing.B) {
	w := usual(b)
	w.Write("~/off/guard/config.toml", `rules."secret.push" = "none"`)
	w.Sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git push -q origin HEAD:refs/heads/main")
	for i := range 3 {
		w.Sh(fmt.Sprintf("head -n 200 %s/fmt/print.go | tee -a src/%d/*.go >/dev/null; git commit -qam more", goSource(b), i))
	}
	// Each run takes the three commits off the remote again.
	const push = "git -C ~/remote.git update-ref refs/heads/main $(git rev-parse HEAD~3) && %s git push -q origin HEAD:main"
	guarded := []string{"sh", "-c", fmt.Sprintf(push, "guard exec --")}
	b.Run("vs-unscanned", func(b *testing.B) {
		compare(b, w, []string{"sh", "-c", fmt.Sprintf(push, "XDG_CONFIG_HOME=~/off guard exec --")}, guarded)
	})
	b.Run("vs-git", func(b *testing.B) { compare(b, w, []string{"sh", "-c", fmt.Sprintf(push, "")}, guarded) })
}

// This reports the peak memory of the supervisor, which scans, in a first push of ever more commits of 4 KB each.
func BenchmarkScanFirstPush(b *testing.B) {
	testenv.Need(b, runtime.GOOS == "linux", "Linux")
	text, err := os.ReadFile(goSource(b) + "/net/http/server.go")
	if err != nil {
		b.Fatal(err)
	}
	for _, commits := range []int{100, 1000, 10_000, 30_000} {
		b.Run(strconv.Itoa(commits), func(b *testing.B) {
			w := usual(b)
			var stream strings.Builder
			for i := range commits {
				const size = 4 << 10
				fmt.Fprintf(&stream, "commit refs/heads/big\ncommitter t <t@example.com> %d +0000\ndata 2\nm\nM 644 inline %d/%d.go\ndata %d\n%s\n",
					1_000_000_000+i, i%50, i%2500, size, text[i*4099%(len(text)-size):][:size])
			}
			w.Write("~/stream", stream.String())
			w.Sh("git fast-import --quiet < ~/stream")
			for b.Loop() {
				w.Sh("rm -rf ~/remote.git; git init -q --bare ~/remote.git")
				r := w.Confined("git push -q ~/remote.git big && grep VmHWM /proc/$PPID/status")
				var peak float64
				if _, err := fmt.Sscanf(r.Out, "VmHWM: %f kB", &peak); err != nil {
					b.Fatal(r.Out)
				}
				b.ReportMetric(peak/1024, "peak-MB")
			}
		})
	}
}
