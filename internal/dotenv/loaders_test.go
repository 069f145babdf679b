package dotenv_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joho/godotenv"

	"guard/internal/dotenv"
	"guard/internal/testenv"
)

// A loader returns what it reads in each of the files 0.env, 1.env, ... in a directory.
type loader func(t *testing.T, dir string, count int) []map[string]string

func loaders() map[string]loader {
	return map[string]loader{
		"godotenv": func(_ *testing.T, dir string, count int) (all []map[string]string) {
			for i := range count {
				values, _ := godotenv.Read(fmt.Sprint(dir, "/", i, ".env"))
				all = append(all, values)
			}
			return all
		},
		"python-dotenv": script("python3", "-c", `import dotenv, json, sys
print(json.dumps([dotenv.dotenv_values(f"{i}.env") for i in range(int(sys.argv[1]))]))`),
		"dotenv": node(`require("dotenv").parse`),
		// util.parseEnv is the parser behind node --env-file.
		"node": node(`require("util").parseEnv`),
		"sh":   shell,
	}
}

func node(parse string) loader {
	return script("node", "-e", `console.log(JSON.stringify(Array.from({length: +process.argv[1]},
		(_, i) => `+parse+`(require("fs").readFileSync(i + ".env", "utf8")))))`)
}

func script(argv ...string) loader {
	return func(t *testing.T, dir string, count int) (all []map[string]string) {
		if err := json.Unmarshal(run(t, dir, count, argv...), &all); err != nil {
			t.Fatal(err)
		}
		return all
	}
}

// shell sources each file with no PATH, so a line that is misread can run no program.
func shell(t *testing.T, dir string, count int) (all []map[string]string) {
	out := run(t, dir, count, "sh", "-c", `PATH=/nonexistent; i=0; while [ $i -lt $0 ]; do
		(. ./$i.env >&2; printf '%s\0%s\0%s' "${A-unset}" "${KEY-unset}" "${Z-unset}"); printf '\1'; i=$((i+1)); done`)
	for _, record := range strings.Split(string(out), "\x01")[:count] {
		values := map[string]string{}
		for i, value := range strings.Split(record, "\x00") {
			if record != "" && value != "unset" {
				values[[]string{"A", "KEY", "Z"}[i]] = value
			}
		}
		all = append(all, values)
	}
	return all
}

func run(t *testing.T, dir string, count int, argv ...string) []byte {
	t.Helper()
	testenv.NeedPrograms(t, argv[0])
	cmd := exec.Command(testenv.LookPath(argv[0]), append(argv[1:], fmt.Sprint(count))...)
	cmd.Dir, cmd.Env = dir, []string{"LANG=C.UTF-8", "NODE_PATH=" + os.Getenv("NODE_PATH")}
	out, err := cmd.Output()
	testenv.Need(t, err == nil, "python-dotenv, Node 20.12 and its dotenv package on NODE_PATH")
	return out
}

// eachLoader has each loader read all the texts.
func eachLoader(t *testing.T, texts []string, check func(t *testing.T, read []map[string]string)) {
	dir := t.TempDir()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".env")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, load := range loaders() {
		t.Run(name, func(t *testing.T) { check(t, load(t, dir, len(texts))) })
	}
}

func randomValue(random *rand.Rand) (value string) {
	pieces := []string{
		"a", "n", "Z", "7", " ", "\t", "\n", "\r", "'", `"`, "`", `\`, `\`,
		"$", "${", "}", "$A", "${A}", "#", " #", "=", ":",
		"~", "*", "!", ";", "(", "%", ",", "-", "é", "😀",
		"\u00a0", "\u0085", "\u2028", "\ufeff", "\v", "\xff", "\nZ=", "export ",
	}
	for range random.IntN(5) {
		value += pieces[random.IntN(len(pieces))]
	}
	return value
}

// Every loader that can read a file reads the new value from it afterwards, and its neighbours as before.
func TestLoadersAgreeOnWhatIsSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var texts, values []string
	for range 1500 {
		before := pick("", "A=1\n", "A=\n", "A='x'\n", "A=\"x\ny\"\n", "# it's\n",
			"A=x # \"\n", "A=\"x\\\\\"\n", "A='x\\'\n", "A=x\\\n") +
			pick("", "KEY=old\n", "export KEY='old' # a\n", "KEY=\"old\"#a\n",
				"KEY= # a\n", "KEY=x # it's # b\n", "KEY=x\\\n") +
			pick("", "Z=1", "Z='z'\n", "Z=\"z\"\n", "\n# end", "Z=1\nKEY: old\n")
		value := randomValue(random)
		if after, err := dotenv.Set(before, "KEY", value); err == nil {
			texts, values = append(texts, before, after), append(values, value)
		}
	}
	if len(values) < 300 {
		t.Fatalf("only %d changes were accepted", len(values))
	}
	eachLoader(t, texts, func(t *testing.T, read []map[string]string) {
		for i, value := range values {
			want := map[string]string{}
			maps.Copy(want, read[2*i])
			want["KEY"] = value
			wasUnreadable := len(read[2*i]) == 0 && len(read[2*i+1]) == 0 && strings.Contains(texts[2*i], "=")
			if got := read[2*i+1]; !maps.Equal(got, want) && !wasUnreadable {
				t.Errorf("%q became %q, which is read as %q, want %q", texts[2*i], texts[2*i+1], got, want)
			}
		}
	})
}

func TestLoadersAgreeOnTheView(t *testing.T) {
	var texts []string
	for _, value := range []string{
		"q7Zk2Lm9Xw4Tb8Rv", "postgres://app:" + "q7Zk2Lm9@db.corp/app", `'{"a":"q7Zk2Lm9"}'`, "ops@q7zk2lm9.example",
		`'q7Zk2Lm9\'`, "\"q7Zk2Lm9\nXw4Tb8Rv\"", "base64:q7Zk2Lm9Xw4Tb8Rvq7Zk2Lm9Xw4=",
		"-----BEGIN PRIVATE KEY-----\nq7Zk\n-----END PRIVATE KEY-----",
	} {
		for _, comment := range []string{"", " # a", " # a # b"} {
			texts = append(texts, dotenv.View("KEY="+value+comment+"\nwhat's this\nZ=1\n"))
		}
	}
	texts = append(texts, dotenv.View("KEY='q7Zk2Lm9Xw4Tb8Rv'#a\nZ=1\n"))
	eachLoader(t, texts, func(t *testing.T, read []map[string]string) {
		for i, text := range texts {
			want := map[string]string{"KEY": dotenv.Parse(text)[0].Value, "Z": "1"}
			if !maps.Equal(read[i], want) || strings.Contains(text, "q7") {
				t.Errorf("%q is read as %q", text, read[i])
			}
		}
	})
}

func FuzzSet(f *testing.F) {
	f.Add(`C:\dir`)
	f.Fuzz(func(t *testing.T, value string) {
		text, err := dotenv.Set("A=1\nKEY=old # why\nZ='z'\n", "KEY", value)
		if err != nil {
			return
		}
		got, err := godotenv.Unmarshal(text)
		want := map[string]string{"A": "1", "KEY": value, "Z": "z"}
		if err != nil || !maps.Equal(got, want) || dotenv.Parse(text)[1].Value != value {
			t.Errorf("%q is read as %q, %v", text, got, err)
		}
	})
}
