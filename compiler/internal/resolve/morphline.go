package resolve

import (
	"github.com/flumec/flumec/compiler/internal/morphline"
	"github.com/flumec/flumec/compiler/internal/plan"
)

// morphline compiles the file that a morphline.File names, with that struct's other fields.
func (c conversion) morphline(path string) {
	r := morphline.Request{Files: c.Files, Path: morphline.Setting{Text: path, Span: c.Span}}
	r.Solr = c.parts[len(c.parts)-1].Spec.Is("sink/solr")
	if id := c.record.Get("ID"); id != nil && id.Given {
		if r.ID = (morphline.Setting{Text: id.Text.String(), Span: id.Span}); id.Value == nil {
			return // It has had its error.
		}
	}
	variables, _ := plan.As[plan.Elements](c.record.Get("Variables"))
	for _, v := range variables {
		value := v.Get("Value")
		r.Variables = append(r.Variables, morphline.Setting{Name: v.Get("Name").Text.String(), Text: value.Text.String(), Span: value.Span})
	}
	if p := morphline.Compile(r, c.log); p != nil {
		c.Value = plan.Morphline{Program: p}
	}
}
