package shim

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/grant"
)

// A cache file holds one [Installed]. Its first field is the directory of shims.
// Each entry after that has three fields: its kind, a tool's name and a path. Every field ends in a NUL.
const (
	programEntry   = "program"
	configEntry    = "config"
	fieldsPerEntry = 3
)

// cacheLife is how long a session's cache file is kept.
const cacheLife = 30 * 24 * time.Hour

// cacheKey returns the name of a cache file. It changes whenever the tools have to be looked for again.
func cacheKey(p *grant.Planner, session string, dirs []string) string {
	key := slices.Concat([]string{session, p.Policy.Self, changeTime(p.Policy.Self)}, dirs)
	for _, t := range p.Tools {
		key = append(key, t.Name)
	}
	if session == "" { // In the user's own terminal, a tool counts as soon as it is installed or set up.
		home := p.Policy.Home
		configs := []string{home + "/.gitconfig", home + "/.ssh", home + "/.ssh/config"}
		for _, path := range slices.Concat(dirs, configs) {
			key = append(key, changeTime(path))
		}
	}
	return digest(key)
}

// changeTime returns a file's ctime as text. That of a missing file is zero.
func changeTime(path string) string {
	var st unix.Stat_t
	_ = unix.Stat(path, &st)
	return strconv.FormatInt(st.Ctim.Nano(), 16)
}

// digest returns a short hash that is fit to be a file's name.
func digest(parts []string) string {
	h := fnv.New64a()
	h.Write([]byte(strings.Join(parts, "\x00")))
	return strconv.FormatUint(h.Sum64(), 16)
}

// load returns the tools in a cache file, or nil if it is missing or damaged, or their shims have gone.
func load(file string) *Installed {
	data, _ := fsys.Read(file)
	data, isWhole := strings.CutSuffix(data, "\x00")
	fields := strings.Split(data, "\x00")
	shims, entries := fields[0], fields[1:]
	if !isWhole || len(entries)%fieldsPerEntry != 0 {
		return nil
	}
	if _, err := os.Stat(shims); err != nil {
		return nil
	}
	tools := newInstalled()
	tools.Shims = shims
	for entry := range slices.Chunk(entries, fieldsPerEntry) {
		kind, name, path := entry[0], entry[1], entry[2]
		if kind == programEntry {
			tools.Programs[name] = path
		} else {
			tools.Configs[name] = append(tools.Configs[name], path)
		}
	}
	return tools
}

// save writes the cache file, and removes old ones. If it fails, the next command looks for the tools again.
func (tools *Installed) save(file string) {
	const entryFormat = "%s\x00%s\x00%s\x00"
	data := []byte(tools.Shims + "\x00")
	for name, path := range tools.Programs {
		data = fmt.Appendf(data, entryFormat, programEntry, name, path)
	}
	for name, paths := range tools.Configs {
		for _, path := range paths {
			data = fmt.Appendf(data, entryFormat, configEntry, name, path)
		}
	}
	if err := fsys.Prune(filepath.Dir(file), cacheLife); err == nil {
		_ = fsys.WriteCache(file, data)
	}
}
