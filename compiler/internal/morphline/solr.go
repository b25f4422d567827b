package morphline

import (
	"net"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
)

const solrPath = "github.com/flumec/flumec/runtime/sink/solr"

func loadSolr(a *arguments) code {
	a.loads = true
	at := a.solrLocator()
	a.accept("retryPolicy") // The agent retries until it succeeds.
	if n := a.get("boosts", hocon.Object); n != nil && len(n.Fields) > 0 {
		a.log.Warnf(diag.UnsupportedKey, n.Span, "boosts are not sent: Solr has ignored them since version 7").Fix("boost these fields in queries")
	}
	if n := a.get("maxRecordsPerSecond", hocon.String); n != nil {
		a.log.Warnf(diag.UnsupportedKey, n.Span, "maxRecordsPerSecond is not honoured: the sink sends one request at a time, as fast as Solr answers").Fix("remove it")
	}
	return func(g *generator) jen.Code {
		g.file.ImportName(solrPath, "solr")
		args := []jen.Code{jen.Id("host"), at}
		for _, order := range []string{"_loadSolr_deleteById", "_loadSolr_deleteByQuery"} {
			if a.files.mention(order) {
				args = append(args, jen.Lit(order))
			}
		}
		return jen.Qual(solrPath, "NewLoad").Call(args...)
	}
}

func sanitizeUnknownSolrFields(a *arguments) code {
	return fixed(jen.Qual(solrPath, "NewSanitize").Call(jen.Id("host"), a.solrLocator(), jen.Lit(strings.TrimSpace(a.text("renameToPrefix", "")))))
}

// solrLocator returns a Locator of the runtime.
func (a *arguments) solrLocator() jen.Code {
	n := a.need("solrLocator", hocon.Object)
	if !a.solr {
		a.errorf(a.span, "%s works only in a morphline_solr sink", a.owner).Fix("move it to the morphline of such a sink")
		return nil
	} else if n.Kind != hocon.Object {
		return nil
	}
	if a.locators[n.Span] == nil {
		l := a.arguments("solrLocator", n.Span, n)
		a.locators[n.Span] = jen.Qual(solrPath, "Locator").Add(l.locator().code(nil))
		l.finish()
	}
	return a.locators[n.Span]
}

var collectionName = regexp.MustCompile(`^[\w.-]*[\w-][\w.-]*$`)

func (a *arguments) locator() fields {
	a.accept("zkClientSessionTimeout", "zkClientConnectTimeout") // No session is kept.
	all := fields{"BatchSize": 10_000}
	if n := a.get("batchSize", hocon.String); n != nil {
		size, err := strconv.ParseInt(n.Text, 10, 32)
		if all["BatchSize"] = int(size); err != nil || size < 1 {
			a.errorf(n.Span, "batchSize must be a whole number above 0")
		}
	}
	zkHost, address, home, collection := a.value("zkHost", ""), a.value("solrUrl", ""), a.value("solrHomeDir", ""), a.value("collection", "")
	switch {
	case zkHost.Text != "":
		all["ZooKeeper"], all["Collection"] = a.zkHost(zkHost), collection.Text
		if !collectionName.MatchString(collection.Text) {
			a.errorf(collection.Span, "zkHost needs a collection, named in letters, digits and _.-")
		}
		if address.Text != "" {
			a.log.Warnf(diag.NoEffect, address.Span, "solrUrl is not used, because zkHost is set too").Fix("remove one")
		}
	case address.Text != "":
		base, ok := a.solrURL(address)
		if all["URL"] = base; ok && collection.Text != "" && path.Base(base) != collection.Text {
			a.log.Warnf(diag.NoEffect, collection.Span, "collection is not used with solrUrl").Fix("solrUrl must end with the name of the core or collection")
		}
	case home.Text != "":
		a.errorf(home.Span, "an agent cannot run Solr within itself").Fix("start Solr on this folder, and set solrUrl")
		return all
	default:
		a.errorf(a.span, "solrLocator needs solrUrl, or zkHost and collection")
	}
	if home.Text != "" {
		a.log.Warnf(diag.NoEffect, home.Span, "solrHomeDir is not read: the schema comes from the server").Fix("remove it once Flume no longer runs this file")
	}
	return all
}

func (a *arguments) solrURL(n *hocon.Node) (base string, ok bool) {
	u, err := url.Parse(n.Text)
	switch {
	case strings.Contains(n.Text, "@"):
		n.Span.Hide()
		a.errorf(n.Span, "solrUrl cannot hold a login").Fix("set the sink's username and password")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(n.Text, "?#") || u.Port() != "" && !isPort(u.Port()):
		a.errorf(n.Span, "solrUrl must be the http:// or https:// address of a core or collection").Fix(`as in "http://localhost:8983/solr/logs"`)
	default:
		return strings.TrimRight(u.String(), "/"), true
	}
	return "", false
}

var hostName = regexp.MustCompile(`^[\w.:-]+$`)

// zkHost returns the value with a port for each server.
func (a *arguments) zkHost(n *hocon.Node) string {
	list, root, _ := strings.Cut(strings.TrimSpace(n.Text), "/")
	servers, ok := strings.Split(list, ","), !strings.ContainsAny(root, ",:")
	for i, server := range servers {
		host, port, err := net.SplitHostPort(strings.TrimSpace(server))
		if err != nil {
			host, port = strings.Trim(server, " []"), "2181"
		}
		servers[i], ok = net.JoinHostPort(host, port), ok && hostName.MatchString(host) && isPort(port)
	}
	if !ok {
		a.errorf(n.Span, "zkHost must be servers with commas between them, and at most one root at the end").Fix(`as in "zk1:2181,zk2:2181/solr"`)
	}
	return path.Join(strings.Join(servers, ","), path.Clean("/"+root))
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
