package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"guard/internal/consent"
	"guard/internal/discover"
	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/scan"
	"guard/internal/term"
	"guard/wrapper/caller"
)

const scanUsage = `Usage: guard scan [--json] [--ignore FILE] [PATH...]
       guard scan [--json] [--ignore FILE] --staged
       guard scan [--json] [--ignore FILE] --push [REMOTE]
       guard scan --allow ID...

Finds keys, your own secret values, protected files and the identity patterns of your settings.
With no PATH it scans this directory. It leaves out binaries and what .gitignore names.
The exit status is 0 if there is nothing, 1 on a finding, and 2 on an error.

    --staged        scan what the next commit would add
    --push          scan the commits of HEAD that no remote-tracking branch has, or none of REMOTE's;
                    given a pre-push hook's arguments and input, scan what is being pushed
    --json          print the findings as a JSON array
    --ignore FILE   in this run, pass over the findings whose IDs start the lines of FILE
    --allow ID...   call findings false alarms from now on, in pushes and prompts too

Examples:
    guard scan --json src
    exec guard scan --staged       # as .git/hooks/pre-commit
    exec guard scan --push "$@"    # as .git/hooks/pre-push
`

func runScan(args []string) error {
	if len(args) > 0 && args[0] == consent.AllowFlag {
		return allowFindings(args)
	}
	flags := flag.NewFlagSet("scan", flag.ContinueOnError)
	staged := flags.Bool("staged", false, "")
	push := flags.Bool("push", false, "")
	asJSON := flags.Bool("json", false, "")
	ignore := flags.String("ignore", "", "")
	operands, err := parseMixed(flags, args)
	switch {
	case err != nil:
		return err
	case *staged && (*push || len(operands) > 0):
		return usageError("--staged goes with neither --push nor a path")
	case *push && len(operands) > 2:
		return usageError("--push takes a remote's name, and from a hook its URL")
	}
	cwd, err := workingDirectory()
	if err != nil {
		return err
	}
	paths := operands
	if *push {
		paths = nil
	}
	scanner, err := newScanner(cwd, paths, *ignore)
	if err != nil {
		return err
	}
	unit := "file"
	if *push {
		unit = "commit"
	}
	stopProgress := showProgress(scanner, unit)
	var found []scan.Finding
	switch {
	case *staged:
		found, err = scanner.Staged(scan.Local(cwd))
	case *push:
		found, err = scanPush(scanner, scan.Local(cwd), operands)
	case len(operands) == 0:
		found, err = scanner.Paths([]string{"."})
	default:
		found, err = scanner.Paths(operands)
	}
	stopProgress()
	if err != nil && len(found) == 0 {
		return err
	}
	// What was found before an error is still printed.
	err = errors.Join(err, printFindings(found, *asJSON))
	if err != nil || len(found) == 0 {
		return err
	}
	return exitStatus(1)
}

// scanPush scans the commits that a push would send. operands are the arguments after --push.
func scanPush(scanner *scan.Scanner, repo scan.Repository, operands []string) ([]scan.Finding, error) {
	push, err := pushOf(repo, operands)
	if err != nil {
		return nil, err
	}
	return scanner.Commits(repo, push)
}

// parseMixed parses flags that may stand before, between or after the operands.
func parseMixed(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for {
		if err := parseFlags(flags, args, -1); err != nil {
			return nil, err
		}
		taken := len(args) - flags.NArg()
		afterDashes := taken > 0 && args[taken-1] == "--"
		if flags.NArg() == 0 || afterDashes {
			return append(operands, flags.Args()...), nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

// newScanner returns a scanner that knows the user's own values: those in the credential stores, in the environment,
// and in the secret files of the projects around cwd and paths.
func newScanner(cwd string, paths []string, ignoreFile string) (*scan.Scanner, error) {
	where, err := engineOptions(cwd)
	if err != nil {
		return nil, err
	}
	where.Git = git.Plain(nil, "git") // The scan itself runs git unconfined too.
	e, err := engine.New(where)
	if err != nil {
		return nil, err
	}
	options, err := e.ScanOptions()
	if err != nil {
		return nil, err
	}
	if ignoreFile != "" {
		ignored, err := readIgnored(ignoreFile)
		if err != nil {
			return nil, err
		}
		maps.Copy(ignored, options.Allowed)
		options.Allowed = ignored
	}
	var projects []string
	for _, path := range paths {
		if abs, err := filepath.Abs(path); err == nil && git.WorkTree(abs) != "" {
			projects = append(projects, git.WorkTree(abs))
		}
	}
	// If the search fails there are no values from files, but the known formats are still looked for.
	files, _ := discover.Secrets(options.Policy, discover.ScopeOf(cwd, projects, nil), where.Git)
	protected := append(options.Policy.Existing(), files...)
	options.Known = redact.New(redact.Known(protected, os.Environ()))
	return scan.New(options), nil
}

// readIgnored reads the file that --ignore names.
func readIgnored(file string) (consent.Findings, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	ignored, err := consent.ParseFindings(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return ignored, nil
}

// pushOf works out what would be pushed. git gives a pre-push hook two arguments, and a line for each ref.
func pushOf(repo scan.Repository, operands []string) (push scan.Push, err error) {
	tracking := "--remotes"
	if len(operands) > 0 {
		tracking += "=" + operands[0]
	}
	push.Has, err = repo.Lines(nil, "rev-parse", tracking)
	if err != nil {
		return push, err
	}
	if len(operands) < 2 {
		push.Sends, err = repo.Lines(nil, "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--")
		return push, err
	}
	input, err := io.ReadAll(os.Stdin)
	var theirs []string
	for line := range strings.Lines(string(input)) {
		fields := strings.Fields(line) // The local name may hold spaces.
		n := len(fields)
		if n < 4 {
			return push, errors.New("the input is not a pre-push hook's: LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID")
		}
		localID, remoteID := fields[n-3], fields[n-1]
		theirs = append(theirs, remoteID)
		isDeletion := strings.Trim(localID, "0") == ""
		if !isDeletion {
			push.Sends = append(push.Sends, localID)
		}
	}
	push.Has = append(push.Has, repo.Existing(theirs)...)
	return push, err
}

// showProgress keeps a count on the terminal once a scan has taken a while.
// The function that it returns erases the count, and has to be called before anything else is printed.
func showProgress(s *scan.Scanner, unit string) (stop func()) {
	if !takesEscapes(os.Stderr) {
		return func() {}
	}
	const (
		firstAfter = 500 * time.Millisecond
		thenEvery  = 100 * time.Millisecond
		eraseLine  = "\r\x1b[K"
	)
	done := make(chan struct{})
	var printer sync.WaitGroup
	printer.Go(func() {
		for wait := firstAfter; ; wait = thenEvery {
			select {
			case <-time.After(wait):
				count := scan.Count(int(s.Done.Load()), unit)
				fmt.Fprintf(os.Stderr, "%sguard: scanned %s, %d MB", eraseLine, count, s.Bytes.Load()>>20)
			case <-done:
				if hasPrinted := wait == thenEvery; hasPrinted {
					fmt.Fprint(os.Stderr, eraseLine)
				}
				return
			}
		}
	})
	return func() {
		close(done)
		printer.Wait()
	}
}

// printFindings lists findings on standard output. Unless it prints JSON, it adds advice on standard error.
func printFindings(found []scan.Finding, asJSON bool) error {
	if asJSON {
		return term.JSON(os.Stdout, append([]scan.Finding{}, found...), "  ")
	}
	if len(found) == 0 {
		return nil
	}
	var list strings.Builder
	for _, f := range found {
		list.WriteString(f.String() + "\n")
	}
	_, err := os.Stdout.WriteString(list.String())
	lines := append([]string{scan.Count(len(found), "finding")}, scan.Advice(found)...)
	lines = append(lines, "for a false alarm: "+scan.AllowCommand(found[:1]))
	fmt.Fprint(os.Stderr, term.Message(strings.Join(lines, "\n")))
	return err
}

// allowFindings records findings as false alarms.
// In a sandbox only the supervisor can do that, and only if the user has agreed.
func allowFindings(args []string) error {
	status, inSandbox, err := caller.Ask(append([]string{"guard", "scan"}, args...), nil)
	if inSandbox {
		return ended(status, err)
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	store := consent.FindingStore(dirs)
	list, err := store.Describe(args[1:])
	if err != nil {
		return usageError(err.Error())
	}
	if err := store.Allow(list); err != nil {
		return err
	}
	fmt.Print("allowed from now on:\n", term.SafeLines(list.String()))
	return nil
}
