package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"guard/internal/config"
	"guard/internal/policy"
	"guard/internal/term"
)

func (h *Hook) preToolUse(e *event) (*answer, error) {
	switch e.Tool {
	case "":
		return nil, errors.New("the hook's input has no tool_name")
	case "Bash", "Monitor":
		call, err := parseShellCall(e)
		if call == nil {
			return nil, err
		}
		return h.confine(e, call, "")
	case "Read":
		return h.read(e)
	}
	return nil, nil
}

func (h *Hook) read(e *event) (*answer, error) {
	var in struct {
		Path string `json:"file_path"`
	}
	if err := json.Unmarshal(e.ToolInput, &in); err != nil || in.Path == "" {
		return nil, errors.New("the Read call has no file_path")
	}
	cfg, err := config.Load(h.Dirs, e.Cwd)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(in.Path) {
		in.Path = e.Cwd + "/" + in.Path
	}
	m := policy.New(h.Dirs, cfg.Protect).JudgeTarget(in.Path)
	if !m.Kind.Unreadable() {
		return nil, nil
	}
	reason := fmt.Sprintf("guard: %s is %s.", term.Safe(h.Dirs.Short(m.Path)), m.What)
	return &answer{Specific: specific{Event: e.Name, Decision: "deny", Reason: reason}}, nil
}
