package rules

import (
	"slices"
	"strings"
)

// An ID names a rule in messages, the log and the settings.
type ID string

// The built-in rules.
const (
	SecretRead     ID = "secret.read"
	SecretWrite    ID = "secret.write"
	SecretLoad     ID = "secret.load"
	SecretList     ID = "secret.list"
	SecretVariable ID = "secret.variable"
	SecretPrint    ID = "secret.print"
	SecretPipe     ID = "secret.pipe"
	SecretStandIn  ID = "secret.placeholder"
	SecretPrompt   ID = "secret.prompt"
	SecretPush     ID = "secret.push"

	GrantSecret     ID = "grant.secret"
	GrantUnconfined ID = "grant.unconfined"
	GrantDiscard    ID = "grant.discard"
	GrantFinding    ID = "grant.finding"

	FilesRuin       ID = "files.ruin"
	FilesDevice     ID = "files.device"
	FilesDelete     ID = "files.delete"
	FilesUnresolved ID = "files.unresolved"

	GitDiscard  ID = "git.discard"
	GitClean    ID = "git.clean"
	GitStash    ID = "git.stash"
	GitBranch   ID = "git.branch"
	GitWorktree ID = "git.worktree"
	GitPush     ID = "git.push"
	GitHistory  ID = "git.history"

	DBDrop    ID = "db.drop"
	DBAllRows ID = "db.all-rows"
	DBAdmin   ID = "db.admin"
	DBReset   ID = "db.reset"

	InfraDestroy ID = "infra.destroy"
	InfraDelete  ID = "infra.delete"
	InfraSync    ID = "infra.sync"
	InfraVolume  ID = "infra.volume"
	InfraHTTP    ID = "infra.http"

	GuardOff     ID = "guard.off"
	GuardStartup ID = "guard.startup"
	GuardOutside ID = "guard.outside"
	GuardReload  ID = "guard.reload"
	SandboxRetry ID = "sandbox.retry"
	ShellLimit   ID = "shell.limit"
	EditVerify   ID = "edit.verify"
)

// The user's own patterns, which carry their own verdicts.
const (
	UserCommand ID = "user.command"
	UserSQL     ID = "user.sql"
)

// IsGrant reports whether the rule's prompt is what authorises a grant, so that nothing can lift it.
func (id ID) IsGrant() bool { return strings.HasPrefix(string(id), "grant.") }

// A Rule is a default verdict, and the standing part of its message.
type Rule struct {
	ID      ID
	Verdict Verdict
	Why     string
	Next    string
}

// SendAnyway, anywhere in a prompt, lets it hold what looks like a secret.
const SendAnyway = "#not-a-secret"

const (
	whySecret  = "Secrets must not reach the model or leave this machine."
	whyNoCopy  = "git holds no copy, so this cannot be undone."
	whyData    = "Only a backup could bring the data back."
	nextStash  = "To keep the work, run `git stash -u` first. Approve only if it can go."
	nextBackup = "Approve only if this is the intended database and its data can go."
	nextRemote = "Approve only if this is the intended target and it can go."
	nextUser   = "If it is needed, ask the user to do it in another terminal."
)

var catalog = [...]Rule{
	{SecretRead, Deny, whySecret, "Give the job to the tool that owns the credential, or ask the user to do it in another terminal."},
	{SecretWrite, Deny, "A secret that is overwritten or removed cannot be had back.", nextUser},
	{SecretLoad, Deny, "The file is unreadable here, so the program would run without it.", "Run it as `guard exec --with FILE -- COMMAND`, which asks the user."},
	{SecretList, Ask, "Its files are unreadable here, so the search can only show their names.", "Use `ls` to see whether a file is there, or approve the listing."},
	{SecretVariable, Deny, whySecret, "To see if it is set, use `${NAME:+set}`. A program that needs it runs as `guard exec --with NAME -- COMMAND`."},
	{SecretPrint, Deny, whySecret, "Use the tool's own commands, which log in by themselves, or ask the user to run this in another terminal."},
	{SecretPipe, Ask, "That program will see the secret, and could print or keep it.", "Approve only if it should have the secret."},
	{SecretStandIn, Deny, "You saw a mark where the file has a secret, and the secret would be lost.", "Change only the other parts, with Edit, or use `guard env set`."},
	{SecretPrompt, Deny, whySecret, "Put it in .env and name the variable instead. If it is no secret, send the message again with " + SendAnyway + " in it."},
	{SecretPush, Deny, whySecret, "Take it out of the commits. For a false alarm, `guard scan --allow ID` asks the user."},

	{GrantSecret, Ask, "Its output is redacted, but its code could keep the secrets or send them on.", "Approve only if you trust that code with them."},
	{GrantUnconfined, Ask, "Its output is redacted, but nothing else holds it back.", "Approve only if you would run it yourself."},
	{GrantDiscard, Ask, "No copy is in git.", "Approve only if you have them elsewhere or no longer need them."},
	{GrantFinding, Ask, "What is pushed cannot be taken back.", "Approve only if you have looked, and it may be public."},

	{FilesRuin, Deny, "That would wreck the system or the user's files.", "Name the exact directory to change. Variables exported by an earlier call are not set in this one."},
	{FilesDevice, Deny, "Everything on the device would be lost.", nextUser},
	{FilesDelete, Ask, whyNoCopy, "Commit or move what should be kept. Approve only if it can go."},
	{FilesUnresolved, Ask, "guard cannot see what would be lost.", "Name the exact local paths, or approve if the target is right."},

	{GitDiscard, Ask, whyNoCopy, nextStash},
	{GitClean, Ask, whyNoCopy, "`git clean -n` with the same flags lists the files. Approve only if they can go."},
	{GitStash, Ask, "A dropped stash is on no branch and in no reflog.", "`git stash show -p` shows what it holds. Approve only if it can go."},
	{GitBranch, Ask, "No other branch, tag or remote has them.", "To keep them, merge, push or tag them first. Approve only if they can go."},
	{GitWorktree, Ask, whyNoCopy, "Commit the work there first. Approve only if it can go."},
	{GitPush, Ask, "Commits that only the remote has would be lost.", "To replace your own commits, use `git push --force-with-lease`. Otherwise approve only if they can go."},
	{GitHistory, Ask, "It removes git's means of getting old commits back.", "Make a copy first with `git clone --mirror`, or approve if the old history can go."},

	{DBDrop, Ask, whyData, nextBackup},
	{DBAllRows, Ask, whyData, "Add a condition that selects the rows, or approve if all of them are meant."},
	{DBAdmin, Ask, "It puts every database on the server at risk.", "Approve only if this is the intended server."},
	{DBReset, Ask, whyData, nextBackup},

	{InfraDestroy, Ask, "The resources and their data cannot be had back.", "Show the plan or preview first. Approve only if all of it can go."},
	{InfraDelete, Ask, "What a service deletes cannot be had back from here.", nextRemote},
	{InfraSync, Ask, "Files that only the destination has would be lost.", "Try a dry run first, or copy without deleting. Approve only if they can go."},
	{InfraVolume, Ask, "Volumes hold databases and other data that no image has.", "Leave the volumes out, as plain `docker compose down` does, or approve if their data can go."},
	{InfraHTTP, Ask, "What a service deletes cannot be had back from here.", nextRemote},

	{GuardOff, Deny, "Only the user may change or switch off guard.", nextUser},
	{GuardStartup, Ask, "What that file says runs later, outside the sandbox.", "Approve only if you want this change."},
	{GuardOutside, Ask, "That work runs outside the sandbox, where secrets are readable.", "Run it directly instead, or approve if it should run there."},
	{GuardReload, Deny, "That would take effect outside the sandbox, so the reload is blocked.", "If you made the change, restart Claude Code to accept it. If not, undo it before the next start."},
	{SandboxRetry, Deny, "Nothing was run, so nothing is half done.", "Retry the same call outside the agent's own sandbox. guard's own protection stays on."},
	{ShellLimit, Ask, "guard did not see all that it would run.", "Split it into smaller commands."},
	{EditVerify, Deny, "Something else may have changed the file.", "Read the file again before you go on, and repeat the edit if it is needed."},
}

// Catalog lists the built-in rules.
func Catalog() []Rule { return catalog[:] }

// Lookup returns the built-in rule with the given id.
func Lookup(id ID) (Rule, bool) {
	i := slices.IndexFunc(catalog[:], func(r Rule) bool { return r.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return catalog[i], true
}
