package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"guard/internal/callerline"
	"guard/internal/config"
	"guard/internal/engine"
	"guard/internal/rules"
	"guard/internal/term"
)

const checkUsage = `Usage: guard check [--json] 'COMMAND'
       guard check [--json] --rules

Shows the static check's verdict on a command in this directory: deny, ask or none.
It runs no part of the command. With - in place of COMMAND it reads standard input.
The exit status is 0 for none, 1 for ask or deny, and 2 if there is no verdict.

    --json     print one JSON object, or with --rules an array
    --rules    list every rule, with its verdict under your settings

Examples:
    guard check 'git reset --hard && cat .env'
    guard check --json - < deploy.sh
`

func runCheck(args []string) error {
	flags := flag.NewFlagSet("check", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	list := flags.Bool("rules", false, "")
	if err := parseFlags(flags, args, -1); err != nil {
		return err
	}
	line := flags.Arg(0)
	hasCommand := flags.NArg() > 0
	if hasCommand == *list {
		return usageError("give a command to check, or --rules alone")
	}
	if hasCommand {
		err := parseFlags(flags, flags.Args()[1:], 0) // Only flags may follow the command.
		if err != nil {
			return usageError("put the whole command in quotes, as in guard check 'rm -rf build'")
		}
	}
	e, err := loadEngine()
	if err != nil {
		return err
	}
	if *list {
		return printRules(e.Config, *asJSON)
	}
	if line == "-" {
		data, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		line = string(data)
	}
	d, err := e.Decide(engine.Shell{Command: callerline.Without(line)})
	if err != nil {
		return err
	}
	err = printResult(d.Result, *asJSON)
	if err == nil && d.Verdict != rules.None {
		return exitStatus(1)
	}
	return err
}

func printResult(r rules.Result, asJSON bool) error {
	type result struct {
		Verdict string   `json:"verdict"`
		Rule    rules.ID `json:"rule,omitempty"`
		Match   string   `json:"match,omitempty"`
		Message string   `json:"message,omitempty"`
	}
	verdict := r.Verdict.String()
	if asJSON {
		return term.JSON(os.Stdout, result{Verdict: verdict, Rule: r.Rule, Match: r.Match, Message: r.Message}, "")
	}
	fmt.Println("verdict:", painted(verdict))
	if r.Verdict != rules.None {
		fmt.Printf("rule:    %s\nmatched: %s\n\n%s\n", r.Rule, r.Match, r.Message)
	}
	return nil
}

// printRules lists every rule, with its verdict under the user's settings.
func printRules(cfg *config.Config, asJSON bool) error {
	type row struct {
		Rule    rules.ID `json:"rule"`
		Verdict string   `json:"verdict"`
		Default string   `json:"default"`
	}
	var rows []row
	for _, rule := range rules.Catalog() {
		verdict, set := cfg.Rules.Verdicts[rule.ID]
		if !set {
			verdict = rule.Verdict
		}
		rows = append(rows, row{Rule: rule.ID, Verdict: verdict.String(), Default: rule.Verdict.String()})
	}
	if len(cfg.Ignored) > 0 {
		printError(errors.New(cfg.DescribeIgnored()))
	}
	if asJSON {
		return term.JSON(os.Stdout, rows, "")
	}
	for _, r := range rows {
		fmt.Printf("%-17s %s", r.Rule, painted(r.Verdict))
		if r.Verdict != r.Default {
			fmt.Printf(" (by default %s)", r.Default)
		}
		fmt.Println()
	}
	return nil
}
