package engine

import (
	"maps"

	"guard/internal/consent"
)

// falseAlarms returns the findings that the user has allowed, one by one or by accepting the repository's list.
// proposed has those of a list that the user has not accepted.
func (e *Engine) falseAlarms() (allowed, proposed consent.Findings, err error) {
	allowed, err = consent.FindingStore(e.options.Dirs).Allowed()
	if err != nil || e.options.Dir == "" {
		return allowed, nil, err
	}
	project := e.Planner.ProjectOf(e.options.Dir)
	list, _ := consent.ReadShared(project.Top) // A broken list allows nothing, and guard doctor reports it.
	if !consent.Acceptances(e.options.Dirs).Has(project.Repository, list) {
		return allowed, list.Findings, nil
	}
	maps.Copy(allowed, list.Findings)
	return allowed, nil, nil
}
