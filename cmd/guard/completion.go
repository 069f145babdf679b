package main

import (
	"flag"
	"fmt"
)

const completionUsage = `Usage: guard completion bash|zsh

Prints a script that completes guard's commands and options.

Example, for ~/.bashrc, or for ~/.zshrc after compinit:
    eval "$(guard completion bash)"
`

// The script reads guard's own help, so it never falls behind.
const completionScript = `_guard() {
	local word=${COMP_WORDS[COMP_CWORD]} verb=${COMP_WORDS[1]} i
	COMPREPLY=()
	if [[ $COMP_CWORD = 1 || $verb = help && $COMP_CWORD = 2 ]]; then
		COMPREPLY=($(compgen -W "$(guard --help | awk '/^    /{ print $1 }')" -- "$word"))
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} = -- ]] || continue
		[[ $verb = exec && $COMP_CWORD = $((i + 1)) ]] && COMPREPLY=($(compgen -c -- "$word"))
		return
	done
	if [[ $word = -* ]]; then
		COMPREPLY=($(compgen -W "$(guard help "$verb" 2>/dev/null | awk '/^    -/{ print $1 }') --help" -- "$word"))
	elif [[ $COMP_CWORD = 2 ]]; then
		COMPREPLY=($(compgen -W "$(guard help "$verb" 2>/dev/null |
			sed -n '/^$/q; s/^[A-Za-z: ]*guard [a-z]* \([a-z|]*\).*/\1/p' | tr '|' ' ')" -- "$word"))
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
	fmt.Print(completionScript)
	return nil
}
