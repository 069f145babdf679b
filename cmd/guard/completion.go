package main

import (
	"flag"
	"fmt"
	"strings"
)

const completionUsage = `Usage: guard completion bash|zsh

Prints a script that completes guard's commands and options.

Example, for ~/.bashrc, or for ~/.zshrc after compinit:
    eval "$(guard completion bash)"
`

// completionScript takes the commands' names, and a case for each command that sets flags and verbs.
const completionScript = `_guard() {
	local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} flags= verbs= i
	COMPREPLY=()
	if [[ $COMP_CWORD = 1 || $command = help && $COMP_CWORD = 2 ]]; then
		COMPREPLY=($(compgen -W '%s' -- "$word"))
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} = -- ]] || continue
		[[ $command = exec && $COMP_CWORD = $((i + 1)) ]] && COMPREPLY=($(compgen -c -- "$word"))
		return
	done
	case $command in
%s	esac
	if [[ $word = -* ]]; then
		COMPREPLY=($(compgen -W "$flags --help" -- "$word"))
	elif [[ $COMP_CWORD = 2 ]]; then
		COMPREPLY=($(compgen -W "$verbs" -- "$word"))
	fi
}
complete -o default -F _guard guard
`

func runCompletion(args []string) error {
	flags := flag.NewFlagSet("completion", flag.ContinueOnError)
	if err := parseFlags(flags, args, 1); err != nil {
		return err
	}
	switch flags.Arg(0) {
	case "bash":
	case "zsh":
		fmt.Println("autoload -Uz bashcompinit && bashcompinit")
	default:
		return usageError("name the shell: bash or zsh")
	}
	var names []string
	var cases strings.Builder
	for _, c := range commands {
		names = append(names, c.name)
		fmt.Fprintf(&cases, "\t%s) flags='%s' verbs='%s' ;;\n", c.name, c.flags, c.verbs)
	}
	fmt.Printf(completionScript, strings.Join(names, " "), &cases)
	return nil
}
