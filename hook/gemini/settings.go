package gemini

import (
	"encoding/json"

	"guard/internal/install"
	"guard/internal/jsonedit"
)

// settings is the part of a settings.json that guard reads.
type settings struct {
	Hooks struct {
		Enabled  *bool    `json:"enabled"`
		Disabled []string `json:"disabled"`
	} `json:"hooksConfig"`
	Context struct {
		FileName fileNames `json:"fileName"` // what counts as an instruction file, besides GEMINI.md
	} `json:"context"`
}

// readSettings returns the settings in a file. Gemini does not start with one that it cannot read.
func readSettings(file string) (s settings) {
	data, _ := install.ReadFile(file)
	_ = jsonedit.Decode(Profile.Title, file, jsonedit.WithoutComments(data), &s)
	return s
}

// fileNames is a setting that holds one name or a list.
type fileNames []string

func (n *fileNames) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*n = fileNames{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(n))
}
