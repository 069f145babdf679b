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
	local word=${COMP_WORDS[COMP_CWORD]} words=
	if [ "$COMP_CWORD" = 1 ]; then
		words=$(guard --help | awk '/^    /{ print $1 }')
	elif [[ $word == -* && " ${COMP_WORDS[*]:0:$COMP_CWORD} " != *" -- "* ]]; then
		words=$(guard help "${COMP_WORDS[1]}" 2>/dev/null | sed '/^$/q' | grep -oE -- '--[a-z-]+')
	fi
	COMPREPLY=($(compgen -W "$words" -- "$word"))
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
