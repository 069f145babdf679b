package wrapper

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/hook/claude"
	"guard/internal/consent"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/internal/secret"
)

// A box is one sandbox.
type box struct {
	grant grant.Grant
	// handsOn is what the commands that it asks for inherit: a tool's own credential is not.
	handsOn grant.Grant
	// callerPath is the PATH of the tool's caller. It is set if the box holds a credential that is not handed on.
	callerPath string
	script     *consent.TrustedScript // shown as it was checked
	keep       map[string]bool        // files that stay hidden whatever the grant says
	// seesSnapshots lets guard's own git read Claude Code's snapshots of the project.
	seesSnapshots bool

	plan *sandbox.Plan
	cell *cell
	// priorOrphans are the orphans that the supervisor had before the box was made, and so are not in it.
	priorOrphans []int
}

func (b *box) opens(m policy.Match) bool { return b.grant.Opens(m) && !b.keep[m.Path] }

// start runs a request's command in a new box.
func (s *supervisor) start(r *request, b *box) (p *process, err error) {
	env := s.variables(b)
	token := rand.Text()
	if s.socket != "" {
		env = append(env, supervisorVariable+"="+address{s.socket, token, b.callerPath != ""}.String())
	}
	r.env = with(r.env, slices.DeleteFunc(env, func(pair string) bool {
		_, set := lookup(r.env, nameOf(pair))
		return set && nameOf(pair) != supervisorVariable // The command's own value stands.
	})...)

	started, err := s.writes().Starting()
	if err != nil {
		return nil, err
	}
	defer started()
	// s.mu is held until the box is in s.boxes, so that its command finds it there and no save is missed.
	s.mu.Lock()
	defer s.mu.Unlock()
	b.plan = s.planFor(b)
	b.priorOrphans, _ = s.family.orphans()
	b.cell, err = enter(s.backend, b.plan, func(prefix []string) error {
		r.prefix = prefix
		if err := s.checkHidden(b); err != nil {
			return err
		}
		if r.dir != "" {
			_ = syscall.Chdir(r.dir) // for a relative PATH; starting the command reports a failure
		}
		return withUmask(r.umask, func() error {
			p, err = s.family.start(r)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	s.boxes[token], s.given, p.token = b, s.given.Plus(b.grant), token
	return p, nil
}

// checkHidden is called in a new box, with s.mu held. Another command may have moved a directory
// since the plan was made, and a mask would then have missed its file.
func (s *supervisor) checkHidden(b *box) error {
	for _, m := range s.secrets {
		dir := filepath.Dir(m.Path)
		canCheck := confinesThreads && m.Dir != fsys.Inode{}
		mayRead := b.opens(m) || grant.IsRC(m) && !s.backend.Views()
		isPinned := slices.ContainsFunc(s.scope.Projects, func(top string) bool { return fsys.Within(top, dir) })
		if !canCheck || mayRead || isPinned || b.plan.Covered(m.Path) {
			continue
		}
		if !hiddenIn(dir, m) {
			return fmt.Errorf("%s was moved while the sandbox was being made, so the command was not started\n"+
				"run it again", s.policy.Short(dir))
		}
	}
	return nil
}

// hiddenIn reports whether dir is the directory that m was found in, and gives no access to the real file.
func hiddenIn(dir string, m policy.Match) bool {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return errors.Is(err, unix.EACCES)
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Ino != m.Dir.Ino {
		return false
	}
	file, err := unix.Openat(fd, filepath.Base(m.Path), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer unix.Close(file)
	device := st.Dev
	return unix.Fstat(file, &st) == nil && st.Dev != device // A view is on another file system.
}

// retire forgets the box of a command that has ended, unless it may have left a process behind.
func (s *supervisor) retire(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.boxes[p.token]
	orphans, err := s.family.orphans()
	if b == nil || err != nil {
		return
	}
	leftBehind := slices.ContainsFunc(orphans, func(pid int) bool { return !slices.Contains(b.priorOrphans, pid) })
	if !leftBehind {
		b.cell.Close()
		delete(s.boxes, p.token)
	}
}

// variables returns the secret variables, or their placeholders, that a box is given.
func (s *supervisor) variables(b *box) (env []string) {
	referenced := s.rcVariables(b.grant)
	for _, pair := range s.withheld {
		name, value, _ := strings.Cut(pair, "=")
		inRC := slices.Contains(referenced, name)
		switch {
		case b.grant.Unconfined, slices.Contains(b.grant.Vars, name), inRC && b.grant.Registries:
			env = append(env, pair)
		case inRC, b.grant.Masked && !strings.HasPrefix(name, "CLAUDE_CODE_"):
			env = append(env, name+"="+secret.StandIn(value))
		}
	}
	if s.backend.Name() == "broker" && os.Geteuid() == 0 {
		// In a container root may not read another user's memory, so the broker could not serve apt's downloader.
		conf := filepath.Join(s.policy.Data, "apt.conf")
		if !fsys.IsFile(conf) {
			_ = os.WriteFile(conf, []byte("APT::Sandbox::User \"root\";\n"), 0o644)
		}
		if fsys.IsFile(conf) {
			env = append(env, "APT_CONFIG="+conf)
		}
	}
	if b.grant.Masked && !s.backend.Views() {
		env = append(env, s.maskedAsVariables(b)...)
	}
	return env
}

// rcVariables returns the variables that Node's package managers look up. Yarn stops if one is unset.
func (s *supervisor) rcVariables(g grant.Grant) (names []string) {
	if !g.Settings {
		return nil
	}
	for _, dir := range append([]string{s.policy.Home}, s.scope.Projects...) {
		for _, name := range [...]string{".npmrc", ".yarnrc.yml"} {
			content, _ := fsys.Read(filepath.Join(dir, name))
			names = append(names, grant.RCVariables(grant.RC(content, g.Registries))...)
		}
	}
	return names
}

// maskedAsVariables stands in for the masked files that Landlock alone cannot show.
func (s *supervisor) maskedAsVariables(b *box) []string {
	env := []string{"PYTHON_DOTENV_DISABLED=1"}
	for _, m := range s.protected() {
		if filepath.Base(m.Path) != ".env" || !fsys.Within(s.dir, filepath.Dir(m.Path)) || b.opens(m) {
			continue
		}
		content, _ := fsys.Read(m.Path)
		for _, e := range dotenv.Parse(maskedView(content)) {
			if e.Key != "" {
				env = with(env, e.Key+"="+e.Value)
			}
		}
	}
	return env
}

// maskedView is a .env with a placeholder for each secret.
func maskedView(content string) string { return dotenv.View(content) }

// protected returns all that is protected now.
func (s *supervisor) protected() []policy.Match {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.fixed, s.secrets)
}

// view returns what a box is shown of a file that it may not read, if anything.
func (s *supervisor) view(b *box, m policy.Match) (string, bool) {
	isMasked := b.grant.Masked && m.Kind == policy.Project && m.Class.IsDotenv()
	isRC := (b.grant.Masked || b.grant.Settings) && grant.IsRC(m)
	if !isMasked && !isRC || !s.backend.Views() {
		return "", false
	}
	content, err := fsys.Read(m.Path)
	if isRC {
		return grant.RC(content, b.grant.Registries), err == nil
	}
	return maskedView(content), err == nil && len(content) <= fsys.MaxFile
}

// planFor says what a box restricts. It is called with s.mu held.
func (s *supervisor) planFor(b *box) *sandbox.Plan {
	plan := new(sandbox.Plan)
	all := slices.Concat(s.fixed, s.secrets)
	opened := map[string]bool{} // A path can be listed twice: as built in, and as a tool's from the settings.
	for _, m := range s.fixed {
		opened[m.Path] = opened[m.Path] || b.opens(m)
	}
	for _, m := range all {
		if b.opens(m) || opened[m.Path] && m.Kind != policy.State {
			continue
		}
		if content, ok := s.view(b, m); ok {
			plan.Show(m.Path, content, m.Kind != policy.Project)
		} else if s.backend.Views() || !b.grant.Registries || !grant.IsRC(m) { // Without views, installing takes the real file.
			plan.Protect(m)
		}
	}
	for _, project := range s.scope.Projects {
		if len(s.secrets) > 0 {
			plan.Pin(project)
		}
		// With guard install --project, guard's own wiring is in there.
		if local := claude.LocalFile(project); !b.opens(policy.Match{Kind: policy.ReadOnly, Path: local}) {
			if content, _ := fsys.Read(local); strings.Contains(content, " exec "+claude.CallerFlag) {
				plan.Freeze(local)
			}
		}
	}
	// Claude Code's snapshots hold a copy of each secret file that git does not ignore.
	// Landlock alone cannot hide a directory in /tmp and leave /tmp usable.
	canHideInTemp := s.backend.Views() || !confinesThreads
	if snapshots := snapshotsDir(); canHideInTemp && !b.seesSnapshots && fsys.IsDir(snapshots) {
		plan.Seal(snapshots)
	}
	s.freezeTools(plan, b)
	if s.spare != "" {
		plan.Freeze(s.spare)
	}
	if b.script != nil && s.backend.Views() {
		plan.Show(b.script.Path, b.script.Content, true)
	}
	if s.backend.Name() == "mounts" && os.Geteuid() != 0 {
		showSSHIncludes(plan, "/etc/ssh/ssh_config")
	}
	return plan
}

// freezeTools makes read-only the tools that would be given a credential, and the config that they take commands from.
func (s *supervisor) freezeTools(plan *sandbox.Plan, b *box) {
	planner := s.planner()
	for _, t := range planner.Proxied() {
		program := s.tools.Programs[t.Name]
		if program == "" || !t.Outside && !planner.HasCredential(&t, s.fixed) {
			continue
		}
		for _, path := range append([]string{program}, s.tools.Configs[t.Name]...) {
			// A tool keeps its sockets, locks and known hosts beside its config.
			own := fsys.IsDir(path) && slices.ContainsFunc(b.grant.Tools, t.Uses.Has)
			if own || slices.Contains(b.grant.Paths, path) || !changeable(path) {
				continue
			}
			plan.Freeze(path)
			if hosts := filepath.Join(path, "known_hosts"); t.Name == "ssh" && fsys.IsDir(path) {
				fd, err := syscall.Open(hosts, syscall.O_RDONLY|syscall.O_CREAT|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0o600)
				if err == nil {
					syscall.Close(fd)
					real, _ := fsys.Resolve(hosts)
					plan.Writable = append(plan.Writable, real)
				}
			}
		}
	}
}

// changeable reports whether this user could change a path: anything not installed by root for everyone.
func changeable(path string) bool {
	isSystem := fsys.Within(path, "/usr/bin") || fsys.Within(path, "/usr/lib") || fsys.Within(path, "/usr/libexec")
	return os.Geteuid() == 0 || !isSystem
}

// showSSHIncludes shows the files that ssh's system config includes as the user's own.
// In a user namespace root's files belong to nobody, and ssh refuses to start with those.
func showSSHIncludes(plan *sandbox.Plan, config string) {
	content, _ := fsys.Read(config)
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 2 || !strings.EqualFold(fields[0], "include") {
			continue
		}
		for _, pattern := range fields[1:] {
			if !filepath.IsAbs(pattern) {
				pattern = "/etc/ssh/" + pattern
			}
			paths, _ := filepath.Glob(pattern)
			for _, path := range paths {
				included, err := fsys.Read(path)
				if err != nil {
					continue
				}
				before := len(plan.Views)
				plan.Show(path, included, false)
				if len(plan.Views) > before { // A file that is already shown ends a cycle of includes.
					showSSHIncludes(plan, path)
				}
			}
		}
	}
}
