package policy

// UsualStores lists where any user's credential stores would be, below the home directory of dirs and whether or not
// they exist. It is for settings that are shared by all users of a machine, and so leaves out the stores that
// take a look at their content to judge. Of ~/.ssh it has the keys with the usual names.
func UsualStores(dirs Dirs) []Match {
	dirs.getenv = func(string) string { return "" }
	found := []Match{{Kind: Store, Path: dirs.Home + "/.ssh/id_*"}}
	for _, loc := range New(dirs, Extra{}).allLocations() {
		isWhole := !loc.onlyIfSecret && loc.public == nil && loc.inEachSubdir == ""
		if loc.kind == Store && loc.noTool != readByBuilds && isWhole {
			found = append(found, loc.match(loc.fullPath()))
		}
	}
	return found
}
