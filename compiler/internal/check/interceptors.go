package check

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
)

// builtIns checks the interceptors that Flume lacks.
func (c *checker) builtIns() {
	for _, s := range c.agent.Sources {
		for n, i := range s.Interceptors {
			before := *s
			before.Interceptors = s.Interceptors[:n]
			if extractor, ok := stock.As[stock.JSONExtractor](i); ok {
				c.jsonPaths(extractor)
			}
			if extractor, ok := stock.As[stock.HeaderExtractor](i); ok {
				if name, known := plan.As[plan.String](extractor.Header); known {
					c.readsHeader(i, extractor.Header, string(name), &before)
				}
			}
			if interceptor, ok := stock.As[stock.TemplateInterceptor](i); ok {
				c.templates(interceptor, &before)
			}
		}
	}
}

func (c *checker) jsonPaths(extractor stock.JSONExtractor) {
	headers := extractor.Headers.Items
	if len(headers) == 0 {
		c.log.Errorf(extractor.Span, "%s names no field to extract", extractor).
			Fix("set %sheaders.NAME = PATH, as in headers.table = a.table", extractor.Prefix)
	}
	for _, h := range headers {
		if path, ok := plan.As[plan.String](h.Path); ok {
			if _, err := jsonextractor.ParsePath(string(path)); err != nil {
				c.log.Errorf(h.Path.Span, "the path in %s %v", h.Path.Name, err)
			}
		}
		if unit, pattern := h.Unit, h.Pattern; unit.Given && pattern.Given {
			c.log.Errorf(unit.Span, "a time has either a unit or a pattern").Note(pattern.Span, "the pattern is here")
		}
	}
}

func (c *checker) templates(i stock.TemplateInterceptor, before *plan.Source) {
	given := false
	for s := range i.All() {
		given = given || s.Given && s.Field.Clock != ""
		if template, ok := plan.As[plan.Template](s); ok {
			headers := slices.Clone(template.Headers())
			if s == i.Body { // There %{body} is no header.
				headers = slices.DeleteFunc(headers, func(name string) bool { return name == "body" })
			}
			if template.NeedsTimestamp() && i.UseLocalTimeStamp.Value == plan.Bool(false) {
				headers = append(headers, "timestamp")
			}
			for _, header := range headers {
				c.readsHeader(i.Component, s, header, before)
			}
		}
	}
	if !given {
		c.log.Errorf(i.Span, "%s has no template", i).Fix("set %sheaders.NAME, body, bodyPrefix or bodySuffix", i.Component.Prefix)
	}
}

func (c *checker) readsHeader(i *plan.Component, s *plan.Setting, header string, before *plan.Source) {
	if !maySet(before, header) {
		c.log.Warnf(diag.MissingHeader, s.Span, "nothing sets the header %q before %s reads it", header, i).
			Fix("have the source, or an interceptor earlier in the list, set it")
	}
}
