package copilot

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"guard/hook"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
)

// Copilot would ask about guard's line before every command. It has no rules that hold everywhere, only those for
// a location: a repository, or a directory outside any. It reads them once, before any hook runs.
// So guard adds its rules for each location that it knows, and for a new one when a session first starts there.

type permissions struct {
	Locations map[string]location `json:"locations"`
}

type location struct {
	Approvals []approval `json:"tool_approvals"`
	Paths     []string   `json:"allowed_directories"`
}

type approval struct {
	Kind     string   `json:"kind"`
	Commands []string `json:"commandIdentifiers"`
}

const (
	approvalsKey = "tool_approvals"
	pathsKey     = "allowed_directories"
)

func (a approval) isGuards(program string) bool {
	return slices.Equal(a.Commands, []string{program, "exit"})
}

// locationsOf returns the names under which Copilot may look up the rules for a directory.
func locationsOf(dir string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	dir, _ = fsys.Resolve(dir)
	top, repository := git.Locate(dir)
	return slices.Compact([]string{top, repository})
}

// knownLocations returns the locations that have rules already, and those of the folders that the user trusts.
func knownLocations(dirs policy.Dirs) []string {
	type state struct {
		Trusted []string `json:"trustedFolders"`
	}
	names := slices.Sorted(maps.Keys(readSettings[permissions](userFile(dirs, permissionsName)).Locations))
	for _, dir := range readSettings[state](userFile(dirs, "config.json")).Trusted {
		names = append(names, locationsOf(dir)...)
	}
	return names
}

func openPermissions(p *install.Plan) (*install.File, permissions, error) {
	var all permissions
	f, err := p.File(userFile(p.Dirs, permissionsName))
	if err != nil {
		return nil, all, err
	}
	if err := jsonedit.Decode(Profile.Title, f.Path, jsonedit.WithoutComments(f.New), &all); err != nil {
		return nil, all, install.Unreadable(err)
	}
	return f, all, nil
}

func containers(names []string) (paths install.Containers) {
	for _, name := range names {
		paths = append(paths, []string{"locations", name, approvalsKey}, []string{"locations", name, pathsKey})
		paths = append(paths, []string{"locations", name})
	}
	return append(paths, []string{"locations"})
}

// addLineRules plans to allow the two commands of guard's line, and guard's path, in some locations.
func addLineRules(p *install.Plan, names []string) error {
	f, all, err := openPermissions(p)
	if err != nil {
		return err
	}
	self := p.Dirs.Self
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return slices.ContainsFunc(all.Locations[name].Approvals, func(a approval) bool { return a.isGuards(self) })
	})
	if len(names) == 0 {
		return nil
	}
	earlier := f.Receipt
	err = f.AddJSON(containers(names), func(d *jsonedit.Document) (err error) {
		for _, name := range names {
			rule := approval{Kind: "commands", Commands: []string{self, "exit"}}
			err = errors.Join(err, jsonedit.Append(d, []string{"locations", name, approvalsKey}, rule))
			if !slices.Contains(all.Locations[name].Paths, self) {
				err = errors.Join(err, jsonedit.Append(d, []string{"locations", name, pathsKey}, self))
			}
		}
		return err
	})
	if err == nil && earlier != nil {
		maps.Copy(f.Receipt.Empty, earlier.Empty)
		f.Receipt.Created, f.Receipt.Blank = earlier.Created, earlier.Blank
	}
	return err
}

// removeLineRules plans to take the rules for the guard at program out of every location.
func removeLineRules(p *install.Plan, program string) error {
	f, all, err := openPermissions(p)
	if err != nil {
		return err
	}
	names := slices.Collect(maps.Keys(all.Locations))
	return f.RemoveJSON(containers(names), func(d *jsonedit.Document) {
		for _, name := range names {
			jsonedit.RemoveFrom(d.Get("locations", name, approvalsKey), func(v *hujson.Value) bool {
				var a approval
				return json.Unmarshal(v.Pack(), &a) == nil && a.isGuards(program)
			})
			jsonedit.RemoveFrom(d.Get("locations", name, pathsKey), func(v *hujson.Value) bool {
				text, _ := v.Value.(hujson.Literal)
				return text.String() == program
			})
		}
	})
}

// allowLineHere adds the rules for the location of a session that is starting, if it is a new one.
// It returns what the model has to be told about that.
func allowLineHere(h *hook.Hook, dir string) string {
	if h.StaticOnly {
		return ""
	}
	unlock, err := fsys.Lock(h.Dirs.State)
	if err != nil {
		return "" // Copilot asks about the line, which is all that can follow from a failure here.
	}
	defer unlock()
	p, err := install.Open(h.Dirs)
	if err == nil {
		err = addLineRules(p, locationsOf(dir))
	}
	if err != nil || !p.Changes() {
		return ""
	}
	if err := p.Apply(); err != nil {
		return ""
	}
	return " This is Copilot's first session with guard in this project, " +
		"so it may ask about, or refuse, the line that " +
		"guard puts before each command. If it does, tell the user that starting Copilot again ends that."
}
