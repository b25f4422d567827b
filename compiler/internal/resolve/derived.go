package resolve

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// derive settles what depends on several components, once all are resolved.
func derive(a *plan.Agent) {
	chooseInlet(a)
	allowNamedSchemas(a)
}

func chooseInlet(a *plan.Agent) {
	for _, s := range a.Sources {
		if stock.Is[stock.EmbeddedSource](s.Component) {
			a.Inlet = s
			return
		}
	}
	if len(a.Sources) > 0 {
		a.Inlet = a.Sources[0]
	}
}

// allowNamedSchemas lets Avro serializers read the schemas that the file itself
// names through static interceptors, as they could in Flume.
func allowNamedSchemas(a *plan.Agent) {
	var urls plan.List
	for _, static := range stock.All[stock.StaticInterceptor](a) {
		url, known := plan.As[plan.String](static.Value)
		if known && static.Key.Text.String() == "flume.avro.schema.url" {
			urls = append(urls, string(url))
			static.Value.Derived = true
		}
	}
	if urls == nil {
		return
	}
	for _, sink := range a.Sinks {
		for s := range sink.All() {
			serializer, ok := stock.As[stock.AvroBodySerializer](s.Nested())
			if !ok {
				continue
			}
			allowed := serializer.SchemaLocations
			list, known := plan.As[plan.List](allowed)
			if known || !allowed.Given {
				allowed.Value = slices.Concat(list, urls)
				allowed.Derived = true
			}
		}
	}
}
