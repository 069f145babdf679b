package programs

import (
	"slices"

	"guard/internal/words"
)

// A Reading is why a program opens files, for those that open a secret file without using what is in it.
type Reading uint8

const (
	// Uses is a program that is in no row. It is taken to need what it opens.
	Uses Reading = iota
	// Walks is a program that searches, counts, copies or packs whatever files it comes across.
	// It reports one that it cannot open, and does the rest.
	Walks
	// Lints is a program that checks whatever files it comes across, and may load .env for its own settings.
	Lints
	// Hashes is a program that only has to know whether a file has changed, and fails if it cannot open it.
	Hashes
)

// A reader gives the reading of some calls of a program. With no Verbs, it holds for every call.
type reader struct {
	Reading Reading
	Names   words.List
	Verbs   words.List // the row holds if one of these is among the arguments
}

// The first row that matches decides.
var readers = [...]reader{
	// Searching and counting.
	{Reading: Walks, Names: Searchers},
	{Reading: Walks, Names: "ast-grep sg comby"},
	{Reading: Walks, Names: "wc file cloc tokei scc sloccount ctags ctags-universal etags cscope gtags tree"},
	{Reading: Walks, Names: "md5sum sha1sum sha256sum sha512sum shasum b2sum cksum diff cmp fdupes jdupes rdfind"},
	// Copying and packing.
	{Reading: Walks, Names: "cp mv install ditto rsync rclone scp sftp restic borg"},
	{Reading: Walks, Names: "tar gtar bsdtar cpio pax zip 7z 7za 7zz gzip bzip2 xz zstd mksquashfs"},
	{Reading: Walks, Names: "docker docker-buildx podman buildah nerdctl", Verbs: "build bake bud cp"},
	{Reading: Walks, Names: "turbo", Verbs: "prune"},
	// Version control.
	{Reading: Walks, Names: "git git-lfs hg svn jj"},
	// Scanners.
	{Reading: Walks, Names: "guard gitleaks trufflehog detect-secrets ggshield trivy syft grype osv-scanner"},
	{Reading: Walks, Names: "semgrep semgrep-core opengrep codespell typos cspell ec editorconfig-checker"},
	// Bun loads .env before it does anything, even what has no use for it.
	{Reading: Walks, Names: "bun", Verbs: "install i add remove update outdated pm"},

	{Reading: Lints, Names: "prettier eslint biome dprint oxlint stylelint yamllint jsonlint taplo secretlint"},

	{Reading: Hashes, Names: "turbo watchman watchexec entr nodemon chokidar wireit lage moon"},
}

// FindReading returns why a call of a program opens files.
func FindReading(name string, args []string) Reading {
	i := slices.IndexFunc(readers[:], func(row reader) bool {
		return row.Names.Has(name) && (row.Verbs == "" || row.Verbs.HasAny(args))
	})
	if i < 0 {
		return Uses
	}
	return readers[i].Reading
}

// AlwaysWalk returns the programs that need no secret file's content, whatever their arguments are.
func AlwaysWalk() (names []string) {
	for i := range readers {
		if row := &readers[i]; row.Verbs == "" {
			names = append(names, row.Names.Slice()...)
		}
	}
	return names
}

const (
	// Searchers take a pattern, and then the files to search.
	Searchers words.List = "grep egrep fgrep zgrep ugrep ug rg ag ack ack-grep pt sift"
	// SearchValues are the flags of the Searchers that take a value.
	SearchValues words.List = "-e --regexp -f --file -A -B -C -m -g --glob --iglob -t --type --type-not " +
		"--include --exclude --exclude-dir --max-count --max-depth --context"

	// Describers say what kind of file a file is, which its masked text tells as well.
	Describers words.List = "file"

	// FileListers start a program on files that they came across, so its arguments were nobody's choice.
	FileListers words.List = "find gfind fd fdfind xargs gxargs parallel"

	// FileTools do the same to any file, whatever it holds. Run by one of the [FileListers], they are part of its walk.
	FileTools words.List = "cat head tail tac rev nl od xxd hexdump strings base64 " +
		"sed awk gawk mawk cut sort uniq dd " +
		"less more bat jq yq iconv dos2unix"

	// HookManagers put a repository's unstaged changes aside while its hooks run.
	// They bring them back if a hook fails or they are interrupted, but not if they are killed.
	HookManagers words.List = "lint-staged nano-staged pre-commit pre_commit prek lefthook overcommit"
)

// OpensOnlyNamed reports whether a call opens no file of the user's but those in its arguments or its repository.
func OpensOnlyNamed(argv []string) bool {
	const (
		plain words.List = ": true false echo printf pwd cd test [ sleep date which type uname whoami id ls stat " +
			"mkdir rmdir touch cat head tail wc nl cut tr uniq tee basename dirname realpath"
		gitVerbs words.List = "status log diff show branch rev-parse ls-files blame"
	)
	return plain.Has(argv[0]) || argv[0] == "git" && len(argv) > 1 && gitVerbs.Has(argv[1])
}

// A BuildDaemon is a server that a build tool starts, and that does the work of the tool's later calls.
// It stays in the sandbox that it was started in. So a command that has a grant must neither use one that has none,
// nor leave one for commands that have none.
type BuildDaemon struct {
	Variable string // the variable that takes the options below
	Appends  bool   // the options go after what the variable holds, and not in its place
	Off      string // the options that run the build without a lasting daemon

	// The rest is for a tool that can keep several sets of daemons.

	Registry     string     // the option that, followed by a directory, says where daemons are listed
	MainClass    string     // an argument by which the daemon is known
	Clients      words.List // the programs that use the daemon
	Home         string     // the tool's own directory, from the user's home directory
	HomeVariable string     // the variable that moves it
}

// BuildDaemons has a row for each build tool whose daemon reads the project's files.
var BuildDaemons = [...]BuildDaemon{
	{
		Variable: "GRADLE_OPTS", Appends: true,
		Off:       "-Dorg.gradle.daemon=false -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process",
		Registry:  "-Dorg.gradle.daemon.registry.base=",
		MainClass: "org.gradle.launcher.daemon.bootstrap.GradleDaemon",
		Clients:   "gradle gradlew", Home: ".gradle", HomeVariable: "GRADLE_USER_HOME",
	},
	{Variable: "NX_DAEMON", Off: "false"},
	{Variable: "DISABLE_SPRING", Off: "1"},
}

// IsBuildDaemon reports whether a process with these arguments is one of the [BuildDaemons].
func IsBuildDaemon(argv []string) bool {
	return slices.ContainsFunc(BuildDaemons[:], func(d BuildDaemon) bool {
		return d.MainClass != "" && slices.Contains(argv, d.MainClass)
	})
}

// IsDaemonClient reports whether a program has one of the [BuildDaemons] do its work.
func IsDaemonClient(name string) bool {
	return slices.ContainsFunc(BuildDaemons[:], func(d BuildDaemon) bool { return d.Clients.Has(name) })
}
