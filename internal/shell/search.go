package shell

import "guard/internal/programs"

// SearchedFiles returns the files and directories among the arguments of one of [programs.Searchers].
func SearchedFiles(args []Word) []Word {
	flags := Syntax{Values: programs.SearchValues}.Parse(args)
	if _, patternInFlag := flags.Value("-e --regexp -f --file"); patternInFlag {
		return flags.Operands
	}
	return flags.Operands[min(1, len(flags.Operands)):]
}
