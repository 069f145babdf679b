package rules

import (
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/sql"
	"guard/internal/words"
)

// inlineData checks what inline code does to a database or a service through a library,
// as in rails runner 'Order.destroy_all'. As with SQL, a call that selects some records passes.
func (x *check) inlineData() {
	c := x.cmd
	if len(c.Calls) == 0 || usesTestDatabase(c) || throwAway(c) {
		return
	}
	var statements []string
	for _, call := range c.Calls {
		method := call.Method().Name
		calls := x.it() + " calls " + method + ", which would "
		switch {
		case programs.DropMethods.Has(method):
			x.report(DBDrop, calls+"drop stored data")
		case programs.FlushMethods.Has(method), changesEveryRecord(call):
			x.report(DBAllRows, calls+"delete or overwrite every record")
		case programs.ServiceMethods.Has(method):
			x.report(InfraDelete, calls+"delete something in a service")
		case programs.SQLMethods.Has(method) && (method != "exec" || call.Chain[0].Name == "db"):
			statements = append(statements, call.Text)
		}
	}
	x.statements(strings.Join(statements, scriptSeparator), sql.Standard)
}

// usesTestDatabase reports whether c selects the tests' environment, or its code names a database that does not last.
func usesTestDatabase(c *shell.Command) bool {
	const signs words.List = `:memory: /tmp/ tempfile mktemp sqlite://" sqlite://' _ENV=test --env=test ` +
		"--environment=test moto fakeredis mongomock"
	hasSign := func(w shell.Word) bool { return signs.Any(w.Text, strings.Contains) }
	environment, _ := shell.Syntax{Values: "-e --environment"}.Parse(c.Own()).Value("-e --environment")
	return environment.Text == "test" || slices.ContainsFunc(slices.Concat(c.Env, c.Args, []shell.Word{c.Stdin}), hasSign)
}

// changesEveryRecord reports whether a call deletes or updates a whole table.
func changesEveryRecord(call shell.Call) bool {
	const (
		// These stand for all records, or pick the table, whatever their arguments.
		wholeTable words.List = "all objects query unscoped table each find_each in_batches connection"
		// Other clients reach a table through a variable, so for their methods any chain will do.
		byVariable words.List = "deleteMany delete_many"
	)
	method, root := call.Method(), call.Chain[0].Name
	between := call.Chain[min(1, len(call.Chain)-1) : len(call.Chain)-1]
	if byVariable.Has(method.Name) {
		return !method.HasArgs
	}
	// A chain may start with a module or a session, as in shop.models.Order.objects or db.session.query(Order).
	start := slices.IndexFunc(between, func(l shell.Link) bool { return wholeTable.Has(l.Name) })
	selectsSome := func(l shell.Link) bool { return !wholeTable.Has(l.Name) && !isClassName(l.Name) }
	if slices.ContainsFunc(between[max(start, 0):], selectsSome) {
		return false
	}
	switch {
	case root == "Repo" || len(between) > 0 && between[len(between)-1].Name == "Repo":
		return method.Name == "delete_all" // Ecto takes the table as an argument.
	case method.Name == "truncate":
		return start >= 0 || isClassName(root) && root != "File" && !method.HasArgs
	case programs.BulkMethods.Has(method.Name), method.Name == "update_all":
		return isClassName(root) && (!method.HasArgs || method.Name == "update_all")
	case method.Name == "update":
		return start >= 0 && between[len(between)-1].Name == "all"
	}
	return programs.QueryMethods.Has(method.Name) && !method.HasArgs && start >= 0 && namesTable(call)
}

// namesTable reports whether a chain starts at a model's class, or passes through a call such as query(Order).
func namesTable(call shell.Call) bool {
	return slices.ContainsFunc(call.Chain, func(l shell.Link) bool {
		return isClassName(l.Name) || l.Name == "query" && l.HasArgs || l.Name == "all"
	})
}

func isClassName(name string) bool { return 'A' <= name[0] && name[0] <= 'Z' }
