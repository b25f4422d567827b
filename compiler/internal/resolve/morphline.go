package resolve

import (
	"github.com/flumec/flumec/compiler/internal/morphline"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// morphline compiles the file that a morphline.File names, with that struct's other fields.
func (c conversion) morphline(path string) {
	r := morphline.Request{Files: c.Files, Path: morphline.Setting{Text: path, Span: c.Span}}
	r.Solr = stock.IsSpec[stock.SolrSink](c.parts[len(c.parts)-1].Spec)

	// The record has only the fields before this one so far.
	file, _ := stock.Within[stock.MorphlineFile](c.record)
	if file.ID.Given {
		if file.ID.Value == nil {
			return // It has had its error.
		}
		r.ID = morphline.Setting{Text: file.ID.Text.String(), Span: file.ID.Span}
	}
	for _, v := range file.Variables.Items {
		r.Variables = append(r.Variables, morphline.Setting{Name: v.Name.Text.String(), Text: v.Value.Text.String(), Span: v.Value.Span})
	}
	if p := morphline.Compile(r, c.log); p != nil {
		c.Value = plan.Morphline{Program: p}
	}
}
