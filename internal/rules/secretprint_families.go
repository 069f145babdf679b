package rules

import (
	"slices"
	"strings"

	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// This file has the parts of the rule secret.print that take more than a row of printers.

// showsSecretObjects reports whether kubectl, with these arguments, prints the data of a Secret.
func showsSecretObjects(args []shell.Word) bool {
	// These verbs print the object if they are given a format.
	const formatting words.List = "get patch label annotate"
	f := shell.Syntax{Values: kubectlValues + " --template --raw"}.Parse(args)
	operands := shell.Texts(f.Operands)
	// A flag that kubectlValues lacks leaves its value among the operands, so the verb may stand anywhere.
	verb := slices.IndexFunc(operands, (formatting + " view-last-applied view-secret extract").Has)
	if verb < 0 {
		return false
	}
	if path, ok := f.Value("--raw"); ok {
		return strings.Contains(path.Text, "/secrets")
	}
	if operands[verb] == "view-secret" {
		return true
	}
	if !namesSecrets(operands[verb+1:]) {
		return false
	}
	format, _ := f.Value("-o --output")
	template, hasTemplate := f.Value("--template")
	switch name, fields, _ := strings.Cut(format.Text, "="); {
	case !formatting.Has(operands[verb]):
		return true
	case hasTemplate:
		return selectsData(template.Text)
	case name == "" || name == "name" || name == "wide":
		return false
	case fields == "" || strings.HasSuffix(name, "-file"):
		return true
	default:
		return selectsData(fields)
	}
}

// namesSecrets reports whether the operands of kubectl get include the kind Secret,
// as in "secret x", "cm,secrets", "cm/a secret/b" and "secrets.v1.".
func namesSecrets(operands []string) bool {
	for i, operand := range operands {
		kinds, _, hasName := strings.Cut(strings.ToLower(operand), "/")
		if i > 0 && !hasName && words.List("pod pods po cm configmap configmaps").Has(operands[0]) {
			continue // This is the name of an object of another kind.
		}
		for kind := range strings.SplitSeq(kinds, ",") {
			if kind, _, _ = strings.Cut(kind, "."); kind == "secret" || kind == "secrets" {
				return true
			}
		}
	}
	return false
}

// selectsData reports whether a JSONPath, a template or a list of columns may select more of a Secret than fields
// that are known to hold none of its data. Annotations are not among those: kubectl apply keeps a copy there.
func selectsData(fields string) bool {
	const harmless words.List = "name namespace type kind apiVersion creationTimestamp uid resourceVersion immutable"
	if strings.Contains(fields, "..") {
		return true
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("{}(),:|$@ =", r) }
	terms := strings.FieldsFunc(fields, isSeparator)
	showsField := false
	for i, term := range terms {
		isLoop := i > 0 && terms[i-1] == "range" && strings.HasPrefix(term, ".items")
		isText := strings.HasPrefix(term, `"`) || term == strings.ToUpper(term) && !strings.ContainsAny(term, ".*[")
		if isLoop || isText || term == "range" || term == "end" {
			continue
		}
		last := term[strings.LastIndexByte(term, '.')+1:]
		isMetadata := strings.Contains(term, "metadata.labels") || harmless.Has(last)
		if !isMetadata || strings.Contains("."+term, ".data") {
			return true
		}
		showsField = true
	}
	return !showsField || strings.Contains(fields, "{@}")
}

// returnsCredential reports whether an operation of aws is named for the credential that it returns,
// such as get-cluster-credentials. AWS names the operations of all its services in the same way.
func returnsCredential(args []shell.Word) bool {
	const (
		verbs   words.List = "get- create- generate- reset- retrieve-"
		returns words.List = "-credentials -credential -token -password -secret -access-key -access-details " +
			"-key-pair -data-key -password-data -credentials-with-iam -credentials-for-identity"
		// These return no secret that exists, or are given one.
		others words.List = "get-random-password create-secret"
	)
	syntax := shell.Syntax{Whole: true, Values: "--profile --region --output --query --endpoint-url --color"}
	operands := shell.Texts(syntax.Parse(args).Operands)
	if len(operands) < 2 || operands[len(operands)-1] == "help" {
		return false
	}
	operation := operands[1]
	isNamedSo := verbs.Any(operation, strings.HasPrefix) && returns.Any(operation, strings.HasSuffix)
	return isNamedSo && !others.Has(operation)
}

// getsSecretSetting reports whether c is "config get NAME", where the name is that of a secret.
func getsSecretSetting(c *shell.Command) bool {
	if !haveLogins.Has(c.Name) && c.Name != "wp" {
		return false
	}
	operands := shell.Texts(shell.Syntax{}.Parse(c.Own()).Operands)
	isGet := len(operands) > 2 && (operands[0] == "config" || operands[0] == "configure") && operands[1] == "get"
	return isGet && slices.ContainsFunc(operands[2:], secret.Name)
}

// printsKubeconfig reports whether az writes a cluster's credentials to its output, and not to the kubeconfig.
func printsKubeconfig(args []shell.Word) bool {
	f := shell.Syntax{Values: "-f --file"}.Parse(args)
	file, _ := f.Value("-f --file")
	toOutput := file.Text == "-" || strings.HasPrefix(file.Text, "/dev/")
	return toOutput && slices.Contains(shell.Texts(f.Operands), "get-credentials")
}

// showsEnvironments reports whether ps prints the variables of processes: with -E on macOS, or with the e of
// BSD syntax, as in "ps eww". On macOS ps is setuid, and so runs outside the sandbox.
func showsEnvironments(args []shell.Word) bool {
	const values words.List = "-o -O -p -u -U -g -G -t -C -q -s --sort --format --user --pid --ppid --group"
	f := shell.Syntax{Values: values}.Parse(args)
	if f.Has("-E") {
		return true
	}
	isValue := false
	for _, operand := range shell.Texts(f.Operands) {
		// These letters take a value, which is the rest of the word or else the next word.
		letters, takesNext := operand, false
		if i := strings.IndexAny(operand, "oOUptk"); i >= 0 {
			letters, takesNext = operand[:i], i == len(operand)-1
		}
		areFlags := strings.Trim(letters, "aAcCeEfghHjlLmMnrsSTuvwxXZ") == ""
		if !isValue && areFlags && strings.ContainsAny(letters, "eE") {
			return true
		}
		isValue = !isValue && takesNext
	}
	return false
}
