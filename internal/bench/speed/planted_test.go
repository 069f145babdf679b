//go:build bench

package speed

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// planted are whole keys as their vendors issue them. {a36} is 36 random characters of the alphabet a.
const planted = `AKIA{B16} ASIA{B16} AIzaSy{u33} GOCSPX-{u28} ya29.a0{u150} sk-ant-api03-{u93}AA sk-ant-admin01-{u93}AA
	sk-proj-{u74}T3BlbkFJ{u74} sk-svcacct-{u74}T3BlbkFJ{u74} sk-{a20}T3BlbkFJ{a20} sk-or-v1-{h64} sk-{h32} hf_{l34} pplx-{a48} r8_{a37} gsk_{a52} xai-{a80}
	nvapi-{u64} lsv2_pt_{h32}_{h10} ghp_{a36} gho_{a36} ghs_{a36} ghu_{a36} github_pat_{a22}_{a59} glpat-{u20} glpat-{u27}.01.{s9} glrt-{u20} gldt-{u20} glptt-{h40}
	sk_live_{a24} sk_live_{a99} rk_live_{a99} sk_test_{a99} whsec_{a32} SG.{u22}.{u43} SK{h32} xoxb-{d12}-{d13}-{a24} xoxp-{d12}-{d12}-{d13}-{h32}
	xapp-1-A{B10}-{d13}-{h64} https://hooks.slack.com/services/T{B10}/B{B10}/{a24} https://discord.com/api/webhooks/{d19}/{u68} {d10}:AA{u33}
	npm_{a36} pypi-AgEIcHlwaS5vcmc{u150} rubygems_{h48} dckr_pat_{u27} hvs.{u95} hvb.{u150} dop_v1_{h64} shpat_{h32} shpss_{h32} lin_api_{a40} sbp_{h40}
	dp.pt.{a43} pscale_tkn_{u43} dapi{h32} pul-{h40} {a14}.atlasv1.{a67} HRKU-AA{u58} ntn_{d11}{a35} PMAK-{h24}-{h34} glsa_{a32}_{h8} sntryu_{h64} NRAK-{B27}
	sq0atp-{u22} xkeysib-{h64}-{a16} ATATT3{u186} LTAI{a20} AGE-SECRET-KEY-1{G58} figd_{u40} nfp_{a36} squ_{h40}
	eyJhbGciOiJIUzI1NiJ9.eyJ{u61}.{u43} mongodb+srv://app:{a16}@cluster0.{s5}.mongodb.net/db postgresql://app:{a24}@db.{s8}.net:5432/db mysql://app:{a20}@{s8}.net/db
	-----BEGIN~RSA~PRIVATE~KEY-----\nMII{a61}\n{a64}\n{a64}\n-----END~RSA~PRIVATE~KEY-----`

// unprefixed have no format, and are secrets only by their names.
const unprefixed = "{a16} {a20} {a32} {h32} {h40} {h64} {s24} {u43} {b40}"

func fill(random *rand.Rand, shape string) string {
	const small, capital, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	alphabets := map[byte]string{
		'a': small + capital + digits, 'u': small + capital + digits + "-_", 'b': small + capital + digits + "+/", 'l': small + capital,
		's': small + digits, 'h': digits + "abcdef", 'd': digits, 'B': capital + "234567", 'G': "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
	}
	return regexp.MustCompile(`\{\w\d+\}`).ReplaceAllStringFunc(strings.ReplaceAll(shape, "~", " "), func(part string) (text string) {
		n, _ := strconv.Atoi(part[2 : len(part)-1])
		for range n {
			text += string(alphabets[part[1]][random.IntN(len(alphabets[part[1]]))])
		}
		return text
	})
}

// Each key is in a file of its own, written in one of the ways in which people write them.
func BenchmarkScanPlanted(b *testing.B) {
	w, random := usual(b), rand.New(rand.NewPCG(1, 2))
	named := []string{`api_key = "%s"`, "SECRET_TOKEN=%s", `  "clientSecret": "%s",`, "  password: %s", `const accessToken = '%s';`}
	keys := map[string]string{}
	plant := func(shapes string, ways []string) {
		for shape := range strings.FieldsSeq(shapes) {
			for i := range 4 * len(ways) {
				path := w.Path(fmt.Sprintf("~/planted/%d.txt", len(keys)))
				keys[path] = fmt.Sprintf(ways[i%len(ways)], fill(random, shape))
				w.Write(path, keys[path]+"\n")
			}
		}
	}
	plant(planted, append(named, "%s", `connect("%s")`))
	plant(unprefixed, named)
	files := func(b *testing.B, scanner string) map[string]bool {
		set := map[string]bool{}
		for f := range flagged(b, w, scanner, w.Path("~/planted")) {
			set[f.File] = true
		}
		return set
	}
	ours := files(b, "guard")
	for _, scanner := range append([]string{"guard"}, peerScanners[:]...) {
		b.Run(fmt.Sprint(len(keys), "/", scanner), func(b *testing.B) {
			for b.Loop() {
				theirs, only := files(b, scanner), 0
				for file := range theirs {
					if !ours[file] {
						only++
						b.Log("guard misses ", keys[file])
					}
				}
				b.ReportMetric(float64(len(theirs)), "found")
				b.ReportMetric(float64(only), "that-guard-misses")
			}
		})
	}
}
