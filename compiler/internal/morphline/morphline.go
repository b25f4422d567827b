// Package morphline compiles a Kite morphline, with its grok dictionaries, to Go
// code that calls runtime/value/morphline.
//
// To add a command, give it a line in the table of commands.go and a runtime type.
package morphline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
)

// Setting is a value of the properties file.
type Setting struct {
	Name, Text string
	Span       diag.Span
}

// Request names a morphline.
type Request struct {
	Files     Files
	Path, ID  Setting
	Variables []Setting
	// Solr is set if the morphline_solr sink runs it. No other host has Solr's commands.
	Solr bool
}

// Program is a morphline that has no errors.
type Program struct {
	// Destination is a hash of the Solr servers and collections that it loads into.
	Destination string
	commands    []*command
}

type compiler struct {
	files       *files
	log         *diag.Log
	failed      bool
	solr, loads bool                   // It may use Solr's commands, and it has a loadSolr.
	locators    map[diag.Span]jen.Code // by place, since one usually serves several commands
	work        int                    // commands and values read
}

// Compile reads a morphline. If it logs an error, it returns nil.
func Compile(r Request, log *diag.Log) *Program {
	c := &compiler{files: &files{Files: r.Files, properties: r.Path.Span.File}, log: log, solr: r.Solr, locators: map[diag.Span]jen.Code{}}
	all := c.read(r)
	if all == nil {
		return nil
	}
	chosen := c.choose(all, r.ID)
	if chosen == nil {
		return nil
	}
	a := c.arguments("a morphline", chosen.Span, chosen)
	a.accept("id", "importCommands")
	p := &Program{commands: c.chain(a.list("commands"))}
	p.Destination = c.destination()
	if a.finish(); c.failed {
		return nil
	}
	if c.solr && !c.loads {
		c.log.Warnf(diag.NoEffect, r.Path.Span, "this morphline has no loadSolr, so the sink stores no event").Fix("end it with { loadSolr { solrLocator : ... } }")
	}
	return p
}

func (c *compiler) destination() string {
	var locators []string
	for _, code := range c.locators {
		locators = append(locators, fmt.Sprintf("%#v", code))
	}
	slices.Sort(locators)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, locators)))
}

func (c *compiler) errorf(at diag.Span, format string, args ...any) *diag.Diagnostic {
	c.failed = true
	return c.log.Errorf(at, format, args...)
}

// read returns the file's list of morphlines.
func (c *compiler) read(r Request) (all *hocon.Node) {
	file, err := c.files.open(r.Path.Text, nil)
	if err != nil {
		c.errorf(r.Path.Span, "cannot read the morphline file: %v", err).Fix("it is compiled into the agent: copy it beside the properties file")
		return nil
	}
	var absent []diag.Span
	root, err := hocon.Parse(file, c.files.include)
	if err == nil {
		for _, v := range r.Variables {
			root.Override(strings.Split(v.Name, "."), v.Text, v.Span)
		}
		all, absent, err = hocon.Resolve(root, "morphlines")
	}
	for _, at := range absent {
		c.log.Warnf(diag.UnresolvedReference, at, "nothing sets this, and the agent will not look for it in its environment").
			Fix("set morphlineVariable.%s if it should have a value", strings.Trim(at.Text(), "${?} "))
	}
	if bad, ok := errors.AsType[*hocon.Error](err); ok {
		c.errorf(bad.Span, "%s", bad.Text).Hint = bad.Fix
		return nil
	} else if all == nil || len(all.Items) == 0 {
		c.errorf(r.Path.Span, "%s has no morphline", file.Name).Fix("it needs morphlines : [ { id : NAME, commands : [...] } ]")
		return nil
	}
	return all
}

func (c *compiler) choose(all *hocon.Node, id Setting) *hocon.Node {
	var ids []string
	for _, one := range all.Items {
		name := one.Get("id")
		if id.Text == "" || name != nil && name.Text == id.Text {
			return one
		} else if name != nil {
			ids = append(ids, name.Text)
		}
	}
	c.errorf(id.Span, "%s has no morphline with the id %q", all.Span.File.Name, id.Text).Fix("it has %q", ids).Suggest(id.Text, ids)
	return nil
}
