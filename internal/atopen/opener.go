package atopen

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// Guard is the [Opener.Name] of guard itself.
const Guard = "guard"

// An Opener is the kind of program that opens a file.
type Opener struct {
	Name    string // for messages
	Reading programs.Reading
	// Named is true if somebody chose this file for the program, which then did not just come across it.
	Named bool
	// HandlesAnyFile is true for a program such as cat or tar, to which the file's content means nothing.
	HandlesAnyFile bool
}

// CameAcross reports whether the program is a walker that was not given the file's name.
func (o Opener) CameAcross() bool { return o.Reading == programs.Walks && !o.Named }

// Identify says what kind of program opens a file. chain has the opener and then its ancestors, and may be empty.
// isFile reports whether an absolute path leads to the file.
//
// A program can lie about its name. That gains it no secret: it only gets an error or placeholders in place of a stop.
func Identify(chain []grant.Process, isFile func(path string) bool) Opener {
	if len(chain) == 0 {
		return Opener{Name: "a program"}
	}
	name, args := programOf(chain[0].Argv)
	o := Opener{Name: name}
	if isInstalled(chain[0].Argv) {
		o.Reading = programs.FindReading(name, args)
		o.HandlesAnyFile = o.Reading == programs.Walks || programs.FileTools.Has(name)
	}
	var parent string
	var parentArgs []string
	if len(chain) > 1 {
		parent, parentArgs = programOf(chain[1].Argv)
	}
	switch {
	case o.HandlesAnyFile && programs.FileListers.Has(parent):
		o.Reading = programs.Walks
	case name == Guard: // It says itself what it could not read.
	case name == "git" && git.ParseArgv(chain[0].Dir, chain[0].Argv).OnlyComparesFiles():
	case name == "git" && programs.FindReading(parent, parentArgs) == programs.Hashes && onlyHashes(args):
		o.Name, o.Reading = parent, programs.Hashes
	default:
		o.Named = slices.ContainsFunc(fileOperands(name, args), func(operand string) bool {
			if !filepath.IsAbs(operand) {
				operand = chain[0].Dir + "/" + operand
			}
			return isFile(operand)
		})
	}
	return o
}

// onlyHashes reports whether args make git print the hashes of files, and record nothing.
func onlyHashes(args []string) bool {
	return slices.Contains(args, "hash-object") && !slices.Contains(args, "-w")
}

// programOf returns the name of the program that a process runs, and that program's arguments.
// For an installed script, that is the script and not its interpreter.
func programOf(argv []string) (name string, args []string) {
	if len(argv) == 0 {
		return "", nil
	}
	name, args = filepath.Base(argv[0]), argv[1:]
	interpreter := programs.FindInterpreter(name)
	if interpreter == nil || interpreter.Awk {
		return name, args
	}
	flags := shell.Syntax{Values: interpreter.Values, Stop: true}.Parse(shell.Literals(args))
	operands := shell.Texts(flags.Operands)
	if module, runsModule := flags.Value(words.List(interpreter.Module)); runsModule {
		return module.Text, operands
	}
	if len(operands) == 0 || !isInstalledScript(operands[0]) {
		return name, args
	}
	script := filepath.Base(operands[0])
	return strings.TrimSuffix(script, filepath.Ext(script)), operands[1:]
}

// isInstalledScript tells a package's script from one of the project's own, which may be called diff.js or tree.py.
func isInstalledScript(path string) bool {
	inBin := filepath.IsAbs(path) && filepath.Base(filepath.Dir(path)) == "bin" && filepath.Ext(path) == ""
	return inBin || strings.Contains(path, "node_modules/")
}

// isInstalled tells a program that the tables may know from one that has just been built, such as ./install.
func isInstalled(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	isRelative := strings.Contains(argv[0], "/") && !filepath.IsAbs(argv[0])
	return !isRelative || strings.Contains(argv[0], "node_modules/") || strings.Contains(argv[0], "venv/")
}

// fileOperands returns the arguments that may name a file. A search for the text ".env" names none.
func fileOperands(name string, args []string) []string {
	if name == "git" {
		grep := slices.Index(args, "grep")
		if grep < 0 {
			return shell.Texts(shell.Syntax{Values: "-m -S -G --grep"}.Parse(shell.Literals(args)).Operands)
		}
		name, args = "grep", args[grep+1:]
	}
	if !programs.Searchers.Has(name) {
		return args
	}
	return shell.Texts(shell.SearchedFiles(shell.Literals(args)))
}
