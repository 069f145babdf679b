package shell

// Literals returns the words whose values are args.
func Literals(args []string) []Word {
	list := make([]Word, len(args))
	for i, arg := range args {
		list[i] = Literal(arg)
	}
	return list
}
