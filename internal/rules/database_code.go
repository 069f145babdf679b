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
		"--environment=test mock_aws fakeredis mongomock"
	hasSign := func(w shell.Word) bool { return signs.Any(w.Text, strings.Contains) }
	if hasSign(c.Stdin) || slices.ContainsFunc(c.Env, hasSign) || slices.ContainsFunc(c.Args, hasSign) {
		return true
	}
	environment, _ := shell.Syntax{Values: "-e --environment"}.Parse(c.Own()).Value("-e --environment")
	return environment.Text == "test"
}

// changesEveryRecord reports whether a call deletes or updates a whole table.
func changesEveryRecord(call shell.Call) bool {
	// These stand for all records, or pick the table, whatever their arguments.
	const wholeTable words.List = "all objects query unscoped table each find_each in_batches connection"
	method, root := call.Method(), call.Chain[0].Name
	if method.Name == "deleteMany" || method.Name == "delete_many" {
		return !method.HasArgs // Prisma and Mongo take the condition here, whatever comes before.
	}
	receivers := call.Chain[:len(call.Chain)-1]
	if len(receivers) == 0 {
		return false
	}
	receiver := receivers[len(receivers)-1].Name
	if receiver == "Repo" {
		return method.Name == "delete_all" // Ecto takes the table as an argument.
	}

	// A chain may start with a module or a session, as in shop.models.Order.objects or db.session.query(Order).
	links := receivers[1:]
	start := slices.IndexFunc(links, func(l shell.Link) bool { return wholeTable.Has(l.Name) })
	isQuery := start >= 0
	selectsSome := func(l shell.Link) bool { return !wholeTable.Has(l.Name) && !isClassName(l.Name) }
	if slices.ContainsFunc(links[max(start, 0):], selectsSome) {
		return false
	}
	switch {
	case method.Name == "update_all":
		return isClassName(root)
	case method.Name == "update":
		return receiver == "all"
	case method.Name == "truncate":
		return isQuery || isClassName(root) && !method.HasArgs
	case method.HasArgs:
		return false
	case programs.BulkMethods.Has(method.Name):
		return isClassName(root)
	}
	return programs.QueryMethods.Has(method.Name) && isQuery && namesTable(call)
}

// namesTable reports whether a chain starts at a model's class, or passes through a call such as query(Order).
func namesTable(call shell.Call) bool {
	return slices.ContainsFunc(call.Chain, func(l shell.Link) bool {
		return isClassName(l.Name) || l.Name == "query" && l.HasArgs || l.Name == "all"
	})
}

func isClassName(name string) bool { return 'A' <= name[0] && name[0] <= 'Z' }
