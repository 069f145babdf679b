package programs

import "guard/internal/words"

// An Access is what a command does to a file that it names.
type Access uint8

const (
	Ignores  Access = iota // looks at the name or the metadata at most
	Reads                  // prints, copies or sends the content
	Searches               // reads, and goes on when one file among many is unreadable
	Sources                // runs it in the shell
	MayLoad                // hands it to a program that guard does not know
	Mounts                 // gives it to a daemon outside the sandbox
	Writes                 // changes or replaces the content
	Seeds                  // writes a copy of another file
	Removes                // deletes it, or moves it away
	Chmods                 // changes its mode, owner or attributes
)

// A Grammar is the way in which a program's arguments name files.
type Grammar uint8

const (
	Operands      Grammar = iota // each operand is a file
	JQArgs                       // as Operands, but some flags take a name and a value
	SourceArgs                   // the first argument is a file, and the rest are its arguments
	CopyArgs                     // sources, then a target
	DDArgs                       // if=FILE and of=FILE
	ZipArgs                      // operands, up to the patterns that follow -x
	WebArgs                      // @FILE and file://FILE inside a request's data
	ContainerArgs                // volumes, mounts and cp
	GitArgs                      // the operands of some subcommands
)

// A FileUser says which of a program's arguments are files, and what the program does with them.
type FileUser struct {
	Names   words.List
	Grammar Grammar
	// Access is what happens to the operands.
	Access Access

	Text words.List // flags whose value is no file
	In   words.List // flags whose value is read
	Out  words.List // flags whose value is written

	// PatternFlags, unless it is empty, says that the first operand is a pattern or a script,
	// except when one of these flags supplies that.
	PatternFlags words.List
	InPlace      words.List // flags with which the operands are written
	Prints       words.List // flags with which the operands are read
	ListsOnly    words.List // flags with which no file is opened
	Include      words.List // flags whose value picks the files to search by name

	Moves       bool // a copy removes its sources
	Links       bool // a copy is a link, and -s makes it a symbolic one
	RemotePaths bool // a source may be HOST:PATH
}

// Values returns the program's flags that take a value.
func (u *FileUser) Values() words.List { return u.Text + " " + u.In + " " + u.Out }

const (
	// Filters print what they read, so that redirecting their output makes a copy of a file.
	Filters words.List = "cat sed grep envsubst"

	// WebData are the flags of curl whose value may attach a file.
	WebData words.List = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header " +
		"--url-query"
	// WebKeys are the flags of curl that name a key or a config file.
	WebKeys words.List = "-E --cert --key -K --config --netrc-file"
	// WebUploads and WebDownloads are the flags, of any web client, that name a file to send and one to write.
	WebUploads   words.List = "-T --upload-file --post-file --body-file --input-file"
	WebDownloads words.List = "-o --output -O --output-document"

	// RipgrepText are the flags of rg and its peers whose value is no file.
	RipgrepText words.List = "-e --regexp -A -B -C -m -M -j -g --glob --iglob -t --type -T --type-not -r " +
		"--replace --max-count --max-depth --context --ignore --ignore-dir -G"
)

const (
	copyValues   words.List = "-t --target-directory -m --mode -o --owner -g --group -S --suffix"
	includeFlags words.List = "--include -g --glob"
)

var fileUsers = [...]FileUser{
	// Programs that do not show what a file holds.
	{Access: Ignores, Names: "ls ll la dir eza exa lsd tree stat test [ [[ du df file touch mkdir rmdir cd pushd"},
	{Access: Ignores, Names: "echo printf print basename dirname realpath readlink namei which type whereis man"},
	{Access: Ignores, Names: "find fd fdfind locate lsof fuser getfacl lsattr inotifywait true false :"},
	{Access: Ignores, Names: "export local declare typeset readonly unset alias read set mktemp sleep kill"},
	{Access: Ignores, Names: "guard direnv ssh sftp ssh-add ssh-keygen ssh-copy-id ssh-agent autossh mosh"},

	// Readers.
	{Access: Reads, Names: "cat tac nl more less most bat batcat zcat bzcat xzcat zless view code open xdg-open"},
	{Access: Reads, Names: "xxd od hexdump hd strings base64 base32 basenc uuencode rev get-content gc"},
	{Access: Reads, Names: "uniq paste join comm column fold fmt pr expand unexpand split csplit look pv"},
	{Access: Reads, Names: "diff sdiff diff3 colordiff delta cmp pbcopy xclip xsel wl-copy"},
	{Access: Reads, Names: "gzip bzip2 xz zstd 7z 7za rar"},
	{Access: Reads, Names: "head tail", Text: "-n -c --lines --bytes"},
	{Access: Reads, Names: "cut", Text: "-d -f -c -b"},
	{Access: Reads, Names: "sort shuf iconv", Text: "-k -t -f", Out: "-o --output"},
	{
		Access: Reads,
		Names:  "tar gtar bsdtar",
		Text:   "--exclude -C --directory --transform",
		In:     "-T --files-from",
		Out:    "-f --file",
	},
	{Access: Reads, Names: "zip", Grammar: ZipArgs},
	{Access: Sources, Names: "source .", Grammar: SourceArgs},

	// Searches and checksums.
	{Access: Searches, Names: "wc md5sum md5 sha1sum sha256sum sha512sum shasum cksum b2sum"},
	{
		Access: Searches,
		Names:  "grep egrep fgrep zgrep ggrep ugrep",
		Text: "-e --regexp -A -B -C -m -d -D --max-count --context --after-context --before-context " +
			"--include --exclude --exclude-dir --label",
		In:           "-f --file",
		PatternFlags: "-e --regexp -f --file",
		Include:      includeFlags,
	},
	{
		Access:       Searches,
		Names:        "rg ag ack",
		Text:         RipgrepText,
		In:           "-f --file",
		PatternFlags: "-e --regexp -f --file",
		ListsOnly:    "--files",
		Include:      includeFlags,
	},

	// Programs that run a script over files.
	{
		Access:       Reads,
		Names:        "sed gsed",
		Text:         "-e --expression",
		In:           "-f --file",
		PatternFlags: "-e --expression -f --file",
		InPlace:      "-i --in-place",
	},
	{Access: Reads, Names: "awk gawk mawk nawk", Text: "-F -v -e", In: "-f --file", PatternFlags: "-f --file -e"},
	{
		Access:       Reads,
		Names:        "jq yq gojq jaq",
		Grammar:      JQArgs,
		Text:         "--indent",
		In:           "-f --from-file",
		PatternFlags: "-f --from-file",
		InPlace:      "-i --inplace",
	},
	{Access: MayLoad, Names: "perl ruby", Text: "-e -E", InPlace: "-i", Prints: "-n -p"},
	{Access: MayLoad, Names: "git", Grammar: GitArgs},

	// Programs that change files.
	{Access: Writes, Names: "tee sponge ed ex vi vim nvim nano emacs dos2unix unix2dos patch"},
	{Access: Writes, Names: "set-content add-content out-file"},
	{Access: Writes, Names: "truncate", Text: "-s --size -r --reference"},
	{Access: Removes, Names: "rm unlink shred srm trash trash-put remove-item"},
	{Access: Chmods, Names: "chmod chown chgrp chattr setfacl"},

	// Programs that copy.
	{Grammar: CopyArgs, Names: "cp install ditto copy-item", Text: copyValues},
	{Grammar: CopyArgs, Names: "mv", Text: copyValues, Moves: true},
	{Grammar: CopyArgs, Names: "ln", Text: copyValues, Links: true},
	{Grammar: CopyArgs, Names: "scp", Text: "-i -P -o -F -J -l -c -S", RemotePaths: true},
	{
		Grammar: CopyArgs,
		Names:   "rsync",
		Text: "-e --rsh --exclude --include -f --filter --exclude-from --include-from --files-from --chmod " +
			"--port --password-file --backup-dir",
		RemotePaths: true,
	},
	{Grammar: DDArgs, Names: "dd"},

	// Programs that send files elsewhere.
	{
		Grammar: WebArgs,
		Names:   "curl",
		Text: "-X --request --url -u --user -A --user-agent -e --referer -w --write-out -m --max-time " +
			"--connect-timeout --retry --data-raw -b --cookie -c --cookie-jar -x --proxy --cacert --resolve -D",
		In:  WebData + " " + WebKeys + " -T --upload-file",
		Out: "-o --output",
	},
	{
		Grammar: WebArgs,
		Names:   "wget",
		Text:    "--method --header --post-data -P",
		In:      "--post-file --body-file -i --input-file",
		Out:     "-O --output-document",
	},
	{Grammar: WebArgs, Names: "http https xh", Text: "-a --auth -A --auth-type --session", Out: "-o --output"},
	{Grammar: ContainerArgs, Names: "docker podman nerdctl", Text: ContainerValues},
}

// FindFileUser returns the row for a program, or nil.
func FindFileUser(name string) *FileUser {
	return fileUserLookup.find(name, func() *FileUser {
		for i := range fileUsers {
			if fileUsers[i].Names.Has(name) {
				return &fileUsers[i]
			}
		}
		return nil
	})
}

var fileUserLookup lookup[FileUser]

// IsFileTool reports whether a program only works on local files and text, as cp and echo do.
// Such a program reaches no service, and runs no code that it is given.
func IsFileTool(name string) bool {
	p := FindFileUser(name)
	if p == nil {
		return false
	}
	reachesOut := p.Grammar == WebArgs || p.Grammar == ContainerArgs || p.RemotePaths
	return !reachesOut && p.Access != MayLoad && p.Access != Sources
}
