package shell

import (
	"path/filepath"
	"strings"

	"guard/internal/programs"
)

// Target returns the program that really does the work of c, and the operands that it gets.
// For "python -m pytest x" that is pytest, and for "docker compose up" it is docker-compose.
func (c *Command) Target() (name string, operands []string) {
	if programs.GoalRunners.Has(c.Name) {
		f := Syntax{Values: programs.GoalRunnerValues, Whole: true}.Parse(c.Own())
		return c.Name, programs.MainGoalFirst(Texts(f.Operands))
	}
	f := Syntax{Values: programs.RunnerValues, Whole: true}.Parse(c.Own())
	operands = Texts(f.Operands)
	module, runsModule := f.Value("-m")
	runsScripts := strings.HasPrefix(c.Name, "python") || c.Name == "php" || c.Name == "coverage"
	if c.Name == "coverage" && f.Operand(0) == "run" {
		operands = operands[1:]
	}
	switch {
	case runsScripts && runsModule:
		return module.Text, operands
	case runsScripts && len(operands) > 0:
		return filepath.Base(operands[0]), operands[1:]
	case c.Name == "node" && strings.Contains(f.Operand(0), "node_modules/"):
		return strings.TrimSuffix(filepath.Base(operands[0]), filepath.Ext(operands[0])), operands[1:]
	case c.Name == "docker" && f.Operand(0) == "compose":
		return "docker-compose", operands[1:]
	}
	return strings.TrimSuffix(c.Name, "@latest"), operands
}
