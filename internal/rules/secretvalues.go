package rules

import (
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

const (
	// echoing are the programs that print their arguments.
	echoing words.List = "echo printf print"
	// showing are the programs that put their arguments or input where the model sees them.
	showing words.List = echoing + " " + filters
	// sending are the programs that hand them to a server.
	sending words.List = "curl wget http https xh nc ncat netcat socat"
)

// secretValues checks commands that print a secret, and the use of secret variables.
func (x *check) secretValues() {
	c := x.cmd
	x.expandedTooEarly()
	switch {
	case commonTools.Has(c.Name):
	case printsSecret(c):
		x.secretOutput(SecretPrint, "a secret")
	case matchAny(settingsPrinters[:], c) && c.Into.Text != "/dev/null":
		x.report(SecretSettings, x.it()+" would print a deployment's settings, with any secrets among them")
	}
	if c.Name == "printenv" {
		x.printVariables(shell.Texts(c.Own()))
	}
	for _, w := range c.Own() {
		x.variablesIn(w)
	}
	x.variablesIn(c.Stdin)
}

// variablesIn checks the inherited variables in an argument of the current command, or in its input.
func (x *check) variablesIn(w shell.Word) {
	if len(w.Vars) == 0 {
		return
	}
	c := x.cmd
	isInput := w.Text == c.Stdin.Text
	passesInputOn := c.Inner == 0 && (showing.Has(c.Name) || sending.Has(c.Name))
	switch {
	case sending.Has(c.Name) && !isInput, strings.Contains(strings.ToLower(w.Text), "authorization:"):
		x.sendVariables(w.Vars)
	case echoing.Has(c.Name), isInput && passesInputOn:
		x.printVariables(w.Vars)
	}
}

func (x *check) printVariables(names []string) {
	for _, name := range names {
		if x.secretVariable(name) {
			x.secretOutput(SecretVariable, "the secret variable "+name)
		}
	}
}

func (x *check) sendVariables(names []string) {
	for _, name := range names {
		if x.secretVariable(name) && !x.granted() && !agent.MasksVariable(x.Policy.Extra().Agents, name, x.getenv) {
			next := "Run " + x.underGuard(withFlags(x.secretsOfLine())) + ", which asks the user."
			x.advise(SecretVariable, x.it()+" would send the secret variable "+name, next)
		}
	}
}

// secretsOfLine returns the secret variables that the commands of the line use.
func (x *check) secretsOfLine() (names []string) {
	for _, c := range x.script {
		for _, w := range slices.Concat(c.Args, c.Env, []shell.Word{c.Stdin}) {
			for _, name := range w.Vars {
				if !slices.Contains(names, name) && x.secretVariable(name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// secretVariable judges a variable by its name and value, or by its name alone if it is not set here.
func (x *check) secretVariable(name string) bool {
	if value := x.getenv(name); value != "" {
		return secret.Variable(name, value)
	}
	// The user's shell may still set it. But $token and $NUM_PASS are a script's own variables.
	return name == strings.ToUpper(name) && secret.Name(name) && !slices.Contains(secret.Words(name), "pass")
}

// secretOutput checks where the output of the current command goes, given that it is the secret described by what.
// The rule id applies if it is shown, and secret.pipe if another program gets it.
func (x *check) secretOutput(id ID, what string) {
	c := x.cmd
	if c.Into.Text == "/dev/null" {
		return
	}
	consumers := x.consumers(c)
	if c.Piped && c.Output().Text != unknownOutput {
		consumers = x.readersOfText(c.Output().Text)
	}
	shows := func(reader *shell.Command) bool {
		sendsVariable := id == SecretVariable && sending.Has(reader.Name)
		return showing.Has(reader.Name) || strings.HasPrefix(reader.Name, "python") || sendsVariable
	}
	switch {
	case !c.Piped || slices.ContainsFunc(consumers, shows):
		x.report(id, x.it()+" would print "+what)
	case len(consumers) == 0:
		x.report(SecretPipe, x.it()+" would hand "+what+" to the rest of the command line")
	case len(consumers) == 1 && consumers[0].Name == "wc":
		// Only its length comes out.
	default:
		x.report(SecretPipe, x.it()+" would hand "+what+" to "+consumers[0].Name)
	}
}
