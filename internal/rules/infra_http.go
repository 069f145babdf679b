package rules

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// httpDelete reports whether c sends a request that deletes, other than to what is probably the project's own server.
func httpDelete(c *shell.Command) bool {
	switch c.Name {
	case "gh", "glab", "az":
		f := shell.Syntax{Values: "-X --method -m"}.Parse(c.Own())
		method, _ := f.Value("-X --method -m")
		deletes := strings.EqualFold(method.Text, "delete") || slices.ContainsFunc(c.Args, isDeletingMutation)
		return words.List("api rest").Has(f.Operand(0)) && deletes
	case "curl", "wget", "http", "https", "xh":
		return webClientDeletes(programSyntax(c.Name).Parse(c.Own()))
	}
	return false
}

// webClientDeletes looks for a DELETE, a POST to a path that ends in something like /delete,
// and a GraphQL mutation that deletes.
func webClientDeletes(f shell.Flags) bool {
	const deletingEnds words.List = "delete purge destroy wipeout"
	method, _ := f.Value("-X --request --method")
	urls := slices.Concat(f.Operands, f.Values("--url"))
	if words.List("DELETE POST PUT PATCH GET").Has(strings.ToUpper(f.Operand(0))) {
		method, urls = urls[0], urls[1:min(2, len(urls))] // HTTPie's form: METHOD URL FIELD...
	}
	bodies := f.Values("-d --data --data-raw --data-binary --json --post-data")
	deletes := strings.EqualFold(method.Text, "delete") || slices.ContainsFunc(bodies, isDeletingMutation)
	posts := strings.EqualFold(method.Text, "post") || len(bodies) > 0
	return slices.ContainsFunc(urls, func(w shell.Word) bool {
		url, _, _ := strings.Cut(strings.ToLower(w.Text), "?")
		postsDelete := posts && deletingEnds.Any(afterLastSlash(url), strings.Contains)
		return (deletes || postsDelete) && !ownServer(url)
	})
}

// isDeletingMutation reports whether w holds a GraphQL mutation whose first field deletes, as deleteIssue does.
func isDeletingMutation(w shell.Word) bool {
	_, mutation, _ := strings.Cut(w.Text, "mutation")
	_, selection, _ := strings.Cut(mutation, "{")
	field, _, hasArguments := strings.Cut(selection, "(")
	return hasArguments && words.List("delete destroy purge").HasAny(secret.Words(field))
}

// ownServer reports whether url is on the loopback interface, other than at the usual port of a store or a gateway.
// It does not use net/url, since the text may lack a scheme or hold a variable.
func ownServer(url string) bool {
	// Elasticsearch, Meilisearch, CouchDB, Qdrant, Typesense, Solr, RabbitMQ, Consul, Vault, Nomad, etcd, InfluxDB,
	// Caddy and Docker listen on these.
	const storePorts words.List = "9200 7700 5984 6333 8108 8983 15672 8500 8200 4646 2379 8086 2019 2375"
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	authority, path, _ := strings.Cut(url, "/")
	host, port := authority[strings.LastIndexByte(authority, '@')+1:], ""
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	loopback := words.List("localhost 127.0.0.1 0.0.0.0 [::1]").Has(host) || strings.HasSuffix(host, ".localhost")
	if !loopback && host != "" { // HTTPie reads :3000 as localhost:3000.
		return false
	}
	return !storePorts.Has(port) && !isAdminAPI(port, path)
}

// isAdminAPI recognises, by the path, the services whose usual port is also a favourite of servers in development.
func isAdminAPI(port, path string) bool {
	const (
		kong words.List = "services routes consumers upstreams targets certificates ca_certificates snis plugins " +
			"vaults"
		kubectlProxy words.List = "api/v1/namespaces api/v1/nodes api/v1/persistentvolumes apis"
	)
	switch port {
	case "8001", "8444":
		return kong.Any(path, fsys.Within) || kubectlProxy.Any(path, fsys.Within)
	case "8081", "8083": // Kafka's schema registry, and Kafka Connect
		return words.List("subjects connectors").Any(path, fsys.Within)
	case "9090": // Prometheus
		return fsys.Within(path, "api/v1/admin")
	}
	return false
}
