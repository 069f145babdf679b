package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// httpDelete reports whether c sends a request that deletes, other than to what is probably the project's own server.
func httpDelete(c *shell.Command) bool {
	switch c.Name {
	case "gh", "glab", "az":
		f := shell.Syntax{Values: "-X --method -m"}.Parse(c.Own())
		method, _ := f.Value("-X --method -m")
		return words.List("api rest").Has(f.Operand(0)) && strings.EqualFold(method.Text, "delete")
	case "curl", "wget", "http", "https", "xh":
		return webClientDeletes(programSyntax(c.Name).Parse(c.Own()))
	}
	return false
}

// webClientDeletes looks for a DELETE, or a POST to a path that ends in something like /delete.
func webClientDeletes(f shell.Flags) bool {
	method, _ := f.Value("-X --request --method")
	urls := slices.Concat(f.Operands, f.Values("--url"))
	if words.List("DELETE POST PUT PATCH GET").Has(strings.ToUpper(f.Operand(0))) {
		method, urls = urls[0], urls[1:min(2, len(urls))] // HTTPie's form: METHOD URL FIELD...
	}
	deletes := strings.EqualFold(method.Text, "delete")
	posts := strings.EqualFold(method.Text, "post") || f.Has("-d --data --json")
	return slices.ContainsFunc(urls, func(w shell.Word) bool {
		url, _, _ := strings.Cut(strings.ToLower(w.Text), "?")
		postsDelete := posts && strings.Contains(afterLastSlash(url), "delete")
		return (deletes || postsDelete) && !ownServer(url)
	})
}

// ownServer reports whether url is on the loopback interface, other than at the usual port of a data store.
// It does not use net/url, since the text may lack a scheme or hold a variable.
func ownServer(url string) bool {
	// Elasticsearch, Meilisearch, CouchDB, Qdrant, Typesense, Solr and RabbitMQ listen on these.
	const storePorts words.List = "9200 7700 5984 6333 8108 8983 15672"
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	authority, _, _ := strings.Cut(url, "/")
	host, port := authority[strings.LastIndexByte(authority, '@')+1:], ""
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	loopback := words.List("localhost 127.0.0.1 0.0.0.0 [::1]").Has(host) || strings.HasSuffix(host, ".localhost")
	return (loopback || host == "") && !storePorts.Has(port) // HTTPie reads :3000 as localhost:3000.
}
