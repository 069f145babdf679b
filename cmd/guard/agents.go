package main

import (
	"fmt"
	"strings"

	"guard/hook"
	"guard/hook/claude"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/opencode"
	"guard/internal/agent"
)

// adapters are the coding agents that guard can be wired into. To add one, give it a row here and in agents.
var adapters = [...]hook.Agent{claude.Agent{}, codex.Agent{}, gemini.Agent{}, opencode.Agent{}, copilot.Agent{}}

// agents are the profiles of adapters. They are listed again so that no call of guard has to build the list.
var agents = []*agent.Profile{&claude.Profile, &codex.Profile, &gemini.Profile, &opencode.Profile, &copilot.Profile}

// allAgents is the value of --agent that stands for every one.
const allAgents = "all"

// chooseAgents returns the agents that a value of --agent stands for.
func chooseAgents(name string) ([]hook.Agent, error) {
	if name == allAgents {
		return adapters[:], nil
	}
	a, err := agentNamed(name)
	return []hook.Agent{a}, err
}

func agentNamed(name string) (hook.Agent, error) {
	var known []string
	for _, a := range adapters {
		if a.Profile().Program == name {
			return a, nil
		}
		known = append(known, a.Profile().Program)
	}
	return nil, usageError(fmt.Sprintf("unknown agent %q; guard knows %s", name, strings.Join(known, ", ")))
}
