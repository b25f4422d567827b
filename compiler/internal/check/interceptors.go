package check

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
)

// builtIns checks the interceptors that Flume lacks.
func (c *checker) builtIns() {
	for _, s := range c.agent.Sources {
		for n, i := range s.Interceptors {
			before := *s
			before.Interceptors = s.Interceptors[:n]
			switch {
			case i.Spec.Is("interceptor/jsonextractor"):
				c.jsonPaths(i)
			case i.Spec.Is("interceptor/headerextractor"):
				if name, ok := plan.As[plan.String](i.Get("Header")); ok {
					c.readsHeader(i, i.Get("Header"), string(name), &before)
				}
			case i.Spec.Is("interceptor/template"):
				c.templates(i, &before)
			}
		}
	}
}

func (c *checker) jsonPaths(extractor *plan.Component) {
	headers, _ := plan.As[plan.Elements](extractor.Get("Headers"))
	if len(headers) == 0 {
		c.log.Errorf(extractor.Span, "%s names no field to extract", extractor).
			Fix("set %sheaders.NAME = PATH, as in headers.table = a.table", extractor.Prefix)
	}
	for _, h := range headers {
		if path, ok := plan.As[plan.String](h.Get("Path")); ok {
			if _, err := jsonextractor.ParsePath(string(path)); err != nil {
				c.log.Errorf(h.Get("Path").Span, "the path in %s %v", h.Get("Path").Name, err)
			}
		}
		if unit, pattern := h.Get("Unit"), h.Get("Pattern"); unit.Given && pattern.Given {
			c.log.Errorf(unit.Span, "a time has either a unit or a pattern").Note(pattern.Span, "the pattern is here")
		}
	}
}

func (c *checker) templates(i *plan.Component, before *plan.Source) {
	given := false
	for s := range i.All() {
		given = given || s.Given && s.Field.Clock != ""
		if template, ok := plan.As[plan.Template](s); ok {
			headers := slices.Clone(template.Headers())
			if template.NeedsTimestamp() && i.Get("UseLocalTimeStamp").Value == plan.Bool(false) {
				headers = append(headers, "timestamp")
			}
			for _, header := range headers {
				c.readsHeader(i, s, header, before)
			}
		}
	}
	if !given {
		c.log.Errorf(i.Span, "%s has no template", i).Fix("set %sheaders.NAME, bodyPrefix or bodySuffix", i.Prefix)
	}
}

func (c *checker) readsHeader(i *plan.Component, s *plan.Setting, header string, before *plan.Source) {
	if !maySet(before, header) {
		c.log.Warnf(diag.MissingHeader, s.Span, "nothing sets the header %q before %s reads it", header, i).
			Fix("have the source, or an interceptor earlier in the list, set it")
	}
}
