package sandboxes

import (
	"slices"

	"guard/internal/agent"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/sandbox"
)

// planFor says what a sandbox restricts. It is called with s.mu held.
func (s *Set) planFor(sb *Sandbox) *sandbox.Plan {
	plan := new(sandbox.Plan)
	if s.call.Capabilities().SeesOpens && !sb.isOwn {
		plan.Gate = func(open sandbox.Open) sandbox.Answer { return s.Gate(sb, open) }
	}
	s.protectSecrets(plan, sb)
	s.markFatal(plan, sb)
	s.protectProjects(plan, sb)
	s.sealSnapshots(plan, sb)
	s.freezeTools(plan, sb)
	if sb.NoShell {
		shell, _ := fsys.Resolve("/bin/sh")
		plan.Hide(shell, false)
		plan.Programs = append(plan.Programs, shell)
	}
	if s.call.SpareShims != "" {
		plan.Freeze(s.call.SpareShims)
	}
	if sb.Script != nil && s.call.Capabilities().Views {
		plan.Show(sb.Script.Path, sb.Script.Content, true)
	}
	if s.call.Capabilities().UnmapsRoot {
		showSSHIncludes(plan, "/etc/ssh/ssh_config")
	}
	return plan
}

// protectSecrets hides each protected path that sb has no grant for, or shows a view of it.
func (s *Set) protectSecrets(plan *sandbox.Plan, sb *Sandbox) {
	// A path can be listed twice, as a built-in store and as a tool's from the settings. A grant for either opens it.
	opened := map[string]bool{}
	for _, m := range s.fixed {
		opened[m.Path] = opened[m.Path] || sb.Opens(m)
	}
	for _, m := range slices.Concat(s.fixed, s.secrets, s.distant) {
		if sb.Opens(m) || opened[m.Path] && m.Kind != policy.State {
			continue
		}
		var content string
		var isShown bool
		// Where the back end sees opens, the gate shows a masked .env, and so knows that it was read.
		if !s.call.Capabilities().SeesOpens || !m.Class.IsDotenv() {
			content, isShown = s.view(sb, m)
		}
		installNeedsRealFile := !s.call.Capabilities().Views && sb.Grant.Registries && grant.IsRC(m)
		if isShown {
			plan.Show(m.Path, content, m.Kind != policy.Project)
		} else if !installNeedsRealFile {
			plan.Protect(m)
		}
	}
}

// markFatal has a program killed as it opens one of the env files that the call may load, where the back end can.
func (s *Set) markFatal(plan *sandbox.Plan, sb *Sandbox) {
	goesOn := sb.Grant.Masked || sb.Grant.WithoutSecrets || sb.isOwn
	if !s.call.Capabilities().KillsOpeners || goesOn {
		return
	}
	const most = 24 // A profile has little room.
	for _, m := range s.secrets {
		if m.Class == policy.Dotenv && !sb.Opens(m) && len(plan.Fatal) < most {
			real, _ := fsys.Resolve(m.Path)
			plan.Fatal = append(plan.Fatal, real)
		}
	}
}

// view returns what a sandbox is shown in place of a file that it may not read, if anything.
func (s *Set) view(sb *Sandbox, m policy.Match) (content string, ok bool) {
	isMasked := sb.Grant.Masked && m.Kind == policy.Project && m.Class.IsDotenv()
	isRC := (sb.Grant.Masked || sb.Grant.Settings) && grant.IsRC(m)
	if !isMasked && !isRC || !s.call.Capabilities().Views {
		return "", false
	}
	content, err := fsys.Read(m.Path)
	if isRC {
		return grant.RC(content, sb.Grant.Registries), err == nil
	}
	return dotenv.View(content), err == nil && len(content) <= fsys.MaxFile
}

// protectProjects keeps the projects from being moved, and guard's wiring in them from being changed.
func (s *Set) protectProjects(plan *sandbox.Plan, sb *Sandbox) {
	for _, project := range s.call.Scope.Projects {
		if len(s.secrets) > 0 {
			plan.Pin(project)
		}
		for _, file := range agent.ProjectWiring(s.call.Agents, project) {
			if !sb.Opens(policy.Match{Kind: policy.ReadOnly, Path: file}) {
				plan.Freeze(file)
			}
		}
	}
}

// sealSnapshots hides the agents' snapshots, which hold a copy of each secret file that git does not ignore.
func (s *Set) sealSnapshots(plan *sandbox.Plan, sb *Sandbox) {
	// Snapshots are kept in /tmp, which would become unusable under a back end that denies new siblings.
	if sb.SeesSnapshots || s.call.Capabilities().DeniesNewSiblings {
		return
	}
	for _, a := range s.call.Agents {
		if a.Snapshots != nil && fsys.IsDir(a.Snapshots.Dir()) {
			plan.Seal(a.Snapshots.Dir())
		}
	}
}
