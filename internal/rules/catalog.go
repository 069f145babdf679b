package rules

import (
	"slices"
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
	SecretSettings ID = "secret.settings"
	SecretStandIn  ID = "secret.placeholder"
	SecretPrompt   ID = "secret.prompt"
	SecretPush     ID = "secret.push"
	SecretQuoted   ID = "secret.quoted"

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
	GitFiles    ID = "git.files"

	DBDrop    ID = "db.drop"
	DBAllRows ID = "db.all-rows"
	DBAdmin   ID = "db.admin"
	DBReset   ID = "db.reset"

	InfraDestroy ID = "infra.destroy"
	InfraDelete  ID = "infra.delete"
	InfraSync    ID = "infra.sync"
	InfraVolume  ID = "infra.volume"
	InfraHTTP    ID = "infra.http"
	InfraReplace ID = "infra.replace"
	InfraPublish ID = "infra.publish"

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
func (id ID) IsGrant() bool {
	return slices.Contains([]ID{GrantSecret, GrantUnconfined, GrantDiscard, GrantFinding}, id)
}

// SandboxEnforces reports whether the rule only foresees what a command's sandbox and its output filter do anyway.
// For a command that is about to run with a credential, its own sandbox then decides.
func (id ID) SandboxEnforces() bool {
	return slices.Contains([]ID{
		SecretRead, SecretWrite, SecretLoad, SecretList, SecretVariable, SecretPrint, SecretPipe, SecretStandIn,
	}, id)
}

// A Rule is a default verdict, and the standing parts of its message.
type Rule struct {
	ID      ID
	Verdict Verdict
	Why     string // why it matters
	Next    string // what the agent can do instead, if anything
	Approve string // when the user should say Yes; left out where nobody is asked
}

// SendAnyway, anywhere in a prompt, lets it hold what looks like a secret.
const SendAnyway = "#not-a-secret"

const (
	whySecret       = "Secrets must not reach the model or leave this machine."
	whyNoCopy       = "git holds no copy, so this cannot be undone."
	whyData         = "Only a backup could bring the data back."
	nextUser        = "If it is needed, ask the user to do it in another terminal."
	approveDatabase = "Approve only if this is the intended database and its data can go."
	approveTarget   = "Approve only if this is the intended target and it can go."
)

var catalog = [...]Rule{
	{
		ID:      SecretRead,
		Verdict: Deny,
		Why:     whySecret,
		Next:    "Give the job to the tool that owns the credential, or ask the user to do it in another terminal.",
	},
	{
		ID:      SecretWrite,
		Verdict: Deny,
		Why:     "A secret that is overwritten or removed cannot be had back.",
		Next:    nextUser,
	},
	{
		ID:      SecretLoad,
		Verdict: Deny,
		Why:     "The file is unreadable here, so the program would run without it.",
		Next:    "Run it as `guard exec --with FILE -- COMMAND`, which asks the user.",
	},
	{
		ID:      SecretList,
		Verdict: Ask,
		Why:     "Its files are unreadable here, so the search can only show their names.",
		Next:    "Use `ls` to see whether a file is there.",
		Approve: "Approve if the names may be shown.",
	},
	{
		ID:      SecretVariable,
		Verdict: Deny,
		Why:     whySecret,
		Next: "To see if it is set, use `${NAME:+set}`. " +
			"A program that needs it runs as `guard exec --with NAME -- COMMAND`.",
	},
	{
		ID:      SecretPrint,
		Verdict: Deny,
		Why:     whySecret,
		Next: "Use the tool's own commands, which log in by themselves, " +
			"or ask the user to run this in another terminal.",
	},
	{
		ID:      SecretPipe,
		Verdict: Ask,
		Why:     "That program will see the secret, and could print or keep it.",
		Approve: "Approve only if it should have the secret.",
	},
	{
		ID:      SecretSettings,
		Verdict: Ask,
		Why:     "guard redacts the secrets that it recognises there, and would miss one that has no telling name.",
		Approve: "Approve if the model may see these settings.",
	},
	{
		ID:      SecretStandIn,
		Verdict: Deny,
		Why:     "You saw a mark where the file has a secret, and the secret would be lost.",
		Next: "Change only the other parts, with Edit. " +
			"Move the secret's lines with mv, cp or sed, or use `guard env set`.",
	},
	{
		ID:      SecretPrompt,
		Verdict: Deny,
		Why:     whySecret,
		Next: "Put it in .env and name the variable instead. " +
			"If it is no secret, send the message again with " + SendAnyway + " in it.",
	},
	{
		ID:      SecretPush,
		Verdict: Deny,
		Why:     whySecret,
		Next:    "Take it out of what is sent. For a false alarm, `guard scan --allow ID` asks the user.",
	},
	{
		ID:      SecretQuoted,
		Verdict: Deny,
		Why:     whySecret,
		Next:    "Take the secret out of that file.",
	},
	{
		ID:      GrantSecret,
		Verdict: Ask,
		Why:     "Its output is redacted, but its code could keep the secrets or send them on.",
		Approve: "Approve only if you trust that code with them.",
	},
	{
		ID:      GrantUnconfined,
		Verdict: Ask,
		Why:     "Its output is redacted, but nothing else holds it back.",
		Approve: "Approve only if you would run it yourself.",
	},
	{
		ID:      GrantDiscard,
		Verdict: Ask,
		Why:     "No copy is in git.",
		Approve: "Approve only if you have them elsewhere or no longer need them.",
	},
	{
		ID:      GrantFinding,
		Verdict: Ask,
		Why:     "What is pushed cannot be taken back.",
		Approve: "Approve only if you have looked, and it may be public.",
	},
	{
		ID:      FilesRuin,
		Verdict: Deny,
		Why:     "That would wreck the system or the user's files.",
		Next:    "Name the exact directory to change. Variables exported by an earlier call are not set in this one.",
	},
	{
		ID:      FilesDevice,
		Verdict: Deny,
		Why:     "Everything on the device would be lost.",
		Next:    nextUser,
	},
	{
		ID:      FilesDelete,
		Verdict: Ask,
		Why:     whyNoCopy,
		Next:    "Commit or move what should be kept.",
		Approve: "Approve only if it can go.",
	},
	{
		ID:      FilesUnresolved,
		Verdict: Ask,
		Why:     "guard cannot see what would be lost.",
		Next:    "Name the exact local paths.",
		Approve: "Approve only if the target is right.",
	},
	{
		ID:      GitDiscard,
		Verdict: Ask,
		Why:     whyNoCopy,
		Next:    "To keep the work, run `git stash -u` first.",
		Approve: "Approve only if it can go.",
	},
	{
		ID:      GitClean,
		Verdict: Ask,
		Why:     whyNoCopy,
		Next:    "`git clean -n` with the same flags lists the files.",
		Approve: "Approve only if they can go.",
	},
	{
		ID:      GitStash,
		Verdict: Ask,
		Why:     "A dropped stash is on no branch and in no reflog.",
		Next:    "`git stash show -p` shows what it holds.",
		Approve: "Approve only if it can go.",
	},
	{
		ID:      GitBranch,
		Verdict: Ask,
		Why:     "No other branch, tag or remote has them.",
		Next:    "To keep them, merge, push or tag them first.",
		Approve: "Approve only if they can go.",
	},
	{
		ID:      GitWorktree,
		Verdict: Ask,
		Why:     whyNoCopy,
		Next:    "Commit the work there first.",
		Approve: "Approve only if it can go.",
	},
	{
		ID:      GitPush,
		Verdict: Ask,
		Why:     "Commits that only the remote has would be lost.",
		Next:    "To replace your own commits, use `git push --force-with-lease`.",
		Approve: "Approve only if they can go.",
	},
	{
		ID:      GitHistory,
		Verdict: Ask,
		Why:     "It removes git's means of getting old commits back.",
		Next:    "Make a copy first with `git clone --mirror`.",
		Approve: "Approve only if the old history can go.",
	},
	{
		ID:      GitFiles,
		Verdict: Ask,
		Why:     "git has no other copy of that file, and the repository may be unusable without it.",
		Next:    "Make the change with a git command, such as `git config` or `git update-ref`.",
		Approve: "Approve only if the repository has to be repaired by hand.",
	},
	{
		ID:      DBDrop,
		Verdict: Ask,
		Why:     whyData,
		Approve: approveDatabase,
	},
	{
		ID:      DBAllRows,
		Verdict: Ask,
		Why:     whyData,
		Next:    "Add a condition that selects the rows.",
		Approve: "Approve only if all of them are meant.",
	},
	{
		ID:      DBAdmin,
		Verdict: Ask,
		Why:     "It puts every database on the server at risk.",
		Approve: "Approve only if this is the intended server.",
	},
	{
		ID:      DBReset,
		Verdict: Ask,
		Why:     whyData,
		Approve: approveDatabase,
	},
	{
		ID:      InfraDestroy,
		Verdict: Ask,
		Why:     "The resources and their data cannot be had back.",
		Next:    "Show the plan or preview first.",
		Approve: "Approve only if all of it can go.",
	},
	{
		ID:      InfraDelete,
		Verdict: Ask,
		Why:     "What a service deletes cannot be had back from here.",
		Approve: approveTarget,
	},
	{
		ID:      InfraSync,
		Verdict: Ask,
		Why:     "Files that only the destination has would be lost.",
		Next:    "Try a dry run first, or copy without deleting.",
		Approve: "Approve only if they can go.",
	},
	{
		ID:      InfraVolume,
		Verdict: Ask,
		Why:     "Volumes hold databases and other data that no image has.",
		Next:    "Leave the volumes out, as plain `docker compose down` does.",
		Approve: "Approve only if their data can go.",
	},
	{
		ID:      InfraHTTP,
		Verdict: Ask,
		Why:     "What a service deletes cannot be had back from here.",
		Approve: approveTarget,
	},
	{
		ID:      InfraReplace,
		Verdict: Ask,
		Why:     "What is there now cannot be had back from here.",
		Approve: "Approve only if this is the intended target and what it has now can go.",
	},
	{
		ID:      InfraPublish,
		Verdict: Ask,
		Why:     "A registry does not let a release be replaced or taken back.",
		Approve: "Approve only if this version should be released.",
	},
	{
		ID:      GuardOff,
		Verdict: Deny,
		Why:     "Only the user may change or switch off guard.",
		Next:    nextUser,
	},
	{
		ID:      GuardStartup,
		Verdict: Ask,
		Why:     "What that file says runs later, outside the sandbox.",
		Approve: "Approve only if you want this change.",
	},
	{
		ID:      GuardOutside,
		Verdict: Ask,
		Why:     "That work runs outside the sandbox, where secrets are readable.",
		Next:    "Run it directly instead.",
		Approve: "Approve only if it should run there.",
	},
	{
		ID:      GuardReload,
		Verdict: Deny,
		Why:     "That would take effect outside the sandbox, so the reload is blocked.",
		Next:    "If you made the change, restart the agent to accept it. If not, undo it before the next start.",
	},
	{
		ID:      SandboxRetry,
		Verdict: Deny,
		Why:     "Nothing was run, so nothing is half done.",
		Next:    "Retry the same call outside the agent's own sandbox. guard's own protection stays on.",
	},
	{
		ID:      ShellLimit,
		Verdict: Ask,
		Why:     "guard did not see all that it would run.",
		Next:    "Split it into smaller commands.",
	},
	{
		ID:      EditVerify,
		Verdict: Deny,
		Why:     "Something else may have changed the file.",
		Next:    "Read the file again before you go on, and repeat the edit if it is needed.",
	},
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
