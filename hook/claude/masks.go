package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/policy"
)

// maskMark starts each value that the client's sandbox puts in place of a credential.
const maskMark = "fake_value_"

// masks describes the setting sandbox.credentials. With the mode "mask", a sandboxed command sees a made-up value,
// and the client's proxy puts the real one into the requests that go to the credential's hosts.
var masks = agent.Masks{Mark: maskMark, Variable: masksVariable, Files: maskedFiles}

// credentialSettings is the part of a settings file that lists them. Few calls need it, so it is no part of [Settings].
type credentialSettings struct {
	Sandbox struct {
		Credentials struct {
			EnvVars []struct{ Name, Mode string } `json:"envVars"`
			Files   []struct{ Path, Mode string } `json:"files"`
		} `json:"credentials"`
	} `json:"sandbox"`
}

// readMasks returns the masked variables and files. A project's settings do not count, since they may only tighten.
func readMasks(getenv func(string) string) (variables, files []string) {
	dirs, err := policy.FindDirs(getenv)
	if err != nil {
		return nil, nil
	}
	const noProject = os.DevNull
	for _, file := range Files(dirs, noProject) {
		text, _ := fsys.Read(file)
		var s credentialSettings
		if json.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &s) != nil {
			continue
		}
		for _, v := range s.Sandbox.Credentials.EnvVars {
			if v.Mode == "mask" {
				variables = append(variables, v.Name)
			}
		}
		for _, f := range s.Sandbox.Credentials.Files {
			if f.Mode == "mask" {
				files = append(files, filepath.Clean(fsys.Abs(f.Path, dirs.Home, filepath.Dir(file))))
			}
		}
	}
	return variables, files
}

func masksVariable(name string, getenv func(string) string) bool {
	variables, _ := readMasks(getenv)
	return slices.Contains(variables, name)
}

// maskedFiles returns the files that the client's sandbox shows this process with made-up values.
func maskedFiles(getenv func(string) string) []string {
	if getenv("SANDBOX_RUNTIME") != "1" {
		return nil
	}
	_, files := readMasks(getenv)
	// A command could set that variable, so the content decides.
	return slices.DeleteFunc(files, func(file string) bool {
		content, _ := fsys.Read(file)
		return !strings.Contains(content, maskMark)
	})
}
