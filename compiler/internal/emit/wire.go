package emit

import (
	"cmp"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// wire writes the body of the function that reads like the topology.
func (e *emitter) wire() {
	e.topology()

	// Only now is it known which config filters the code uses, and whether it needs a JVM.
	topology := e.body
	e.body = nil
	if e.options.Trial || e.needsZone() && e.options.Package == "" {
		e.add(jen.Id("a").Dot("UseZone").Call(jen.Qual(spec.Runtime+"value/zone", "Default")))
	}
	if e.options.Metrics {
		e.add(jen.Id("a").Dot("Watch").Call(jen.Qual(spec.Runtime+"agent/monitor", "New").CallFunc(func(g *jen.Group) {
			for _, property := range e.options.MetricsDefaults {
				g.Lit(property)
			}
		})))
	}
	for _, f := range e.agent.Filters {
		name := e.filters[f.Name]
		if name == "" && e.agent.Shape == nil {
			continue
		}
		name = cmp.Or(name, e.names.variable(f.Name, "filter"))
		e.begin("Config filter", f)
		e.add(jen.Id(name).Op(":=").Add(e.construct(f)))
		if e.agent.Shape != nil {
			e.add(jen.Id("file").Dot("Filter").Call(jen.Lit(f.Name), jen.Id(name)))
		}
	}
	e.startJVM()
	if len(e.body) > 0 {
		e.add(jen.Empty())
	}
	e.add(topology...)
}

func (e *emitter) topology() {
	if !e.options.Trial {
		e.identify()
	}
	for _, c := range e.agent.Channels {
		// As in Flume, a channel that nothing uses is left out.
		if len(e.agent.Feeders(c)) > 0 || e.agent.IsDrained(c) {
			e.begin("Channel", c)
			name := e.declare(c, jen.Id("a").Dot("Channel").Call(jen.Lit(c.Name), e.construct(c)).Add(e.at(c)))
			if !e.isWired(c) {
				e.add(jen.Id("_").Op("=").Id(name).Comment("No selector names it."))
			}
		}
	}
	for _, s := range e.agent.Sources {
		e.source(s)
	}
	e.sinks()
	if e.options.Trial {
		e.trialEnds()
	}
}

// omits reports whether a component is left out because the agent will never run.
func (e *emitter) omits(c *plan.Component) bool {
	if e.options.Trial {
		return isEnd(c)
	}
	if !e.options.StateOnly || c.Spec.Kind == spec.ConfigFilter {
		return false
	}
	return !c.Spec.Stores
}

// isWired reports whether the code will mention a channel again.
func (e *emitter) isWired(c *plan.Component) bool {
	in := func(r plan.Route) bool { return r.Has(c) }
	return e.agent.IsDrained(c) ||
		slices.ContainsFunc(e.agent.Feeders(c), func(s *plan.Source) bool { return slices.ContainsFunc(s.Routes(), in) })
}

// needsZone reports whether anything uses local time.
func (e *emitter) needsZone() (zone bool) {
	for c := range e.agent.Components() {
		if e.omits(c) {
			continue
		}
		zone = zone || c.Spec.Zone
		for s := range c.All() {
			switch v := s.Value.(type) {
			case *plan.Component:
				zone = zone || v.Spec.Zone
			case plan.TimePattern:
				zone = true
			case plan.Template:
				zone = zone || v.NeedsTimestamp()
			}
			zone = zone || isDated(s.Text)
		}
	}
	return zone
}

func (e *emitter) source(s *plan.Source) {
	e.begin("Source", s.Component)
	source := e.declare(s.Component, jen.Id("a").Dot("Source").Call(jen.Lit(s.Name), e.construct(s.Component)).Add(e.at(s.Component)))
	route := func(r plan.Route) *jen.Statement {
		code := jen.Id(source).Dot("Route").Call(e.ids(r.Required)...)
		if len(r.Optional) > 0 {
			code.Dot("Optional").Call(e.ids(r.Optional)...)
		}
		return code
	}
	if e.options.StateOnly {
		// The order in which routes name the channels decides where the state lies.
		for _, r := range s.Routes() {
			e.add(route(r))
		}
		return
	}

	interceptors := s.Interceptors
	if slices.ContainsFunc(pipeline(s), (*plan.Component).IsHosted) {
		e.stages(s, source)
		interceptors = nil
	}
	if s.Selector.IsHosted() {
		e.add(jen.Id(source).Dot("SelectByStage").Call(e.ids(s.Channels)...))
		return
	}
	if len(interceptors) == 0 && len(s.Cases) == 0 && s.Route != nil && len(s.Route.Required)+len(s.Route.Optional) > 0 {
		e.add(jen.Id(source).Dot("SendAll").Call(route(*s.Route)))
		return
	}

	var steps []jen.Code
	for _, i := range interceptors {
		steps = append(steps, jen.If(jen.Op("!").Add(e.intercept(source, i))).Block(jen.Return(jen.Nil())))
	}
	let := func(name string, value jen.Code) *jen.Statement {
		name = e.names.variable(name, source)
		e.add(jen.Id(name).Op(":=").Add(value))
		return jen.Id(name)
	}
	switch {
	case s.Route == nil:
		among := jen.Id(source).Dot("Among").Call(append([]jen.Code{e.construct(s.Selector)}, e.ids(s.Channels)...)...)
		steps = append(steps, jen.Return(let("choose", among).Call(jen.Id("e"))))
	case len(s.Cases) == 0:
		steps = append(steps, jen.Return(let("onward", route(*s.Route))))
	default:
		selector, _ := stock.As[stock.Multiplexing](s.Selector)
		header := selector.Header
		name := e.value(header, s.Name)
		if header.Text.IsLate() {
			name = let("header", name)
		}
		// Values with the same channels share a route, so a batch of them is not split.
		var cases []jen.Code
		for rest := slices.Clone(s.Cases); len(rest) > 0; {
			first := rest[0]
			var values []jen.Code
			rest = slices.DeleteFunc(rest, func(c plan.Case) bool {
				same := slices.Equal(c.Route.Required, first.Route.Required) && slices.Equal(c.Route.Optional, first.Route.Optional)
				if same {
					values = append(values, jen.Lit(c.Value))
				}
				return same
			})
			cases = append(cases, jen.Case(values...).Block(jen.Return(let("if "+first.Value, route(first.Route)))))
		}
		cases = append(cases, jen.Default().Block(jen.Return(let("otherwise", route(*s.Route)))))
		steps = append(steps, jen.Switch(jen.String().Call(jen.Id("e").Dot("Value").Call(name))).Block(cases...))
	}
	e.add(jen.Id(source).Dot("Select").Call(
		jen.Func().Params(jen.Id("e").Op("*").Qual(eventPackage, "Draft")).Op("*").Qual(agentPackage, "Route").Block(steps...)))
	e.routesAlike(s, source)
}

// routesAlike lets a source with several channels claim its events, where that can lose none.
func (e *emitter) routesAlike(s *plan.Source, source string) {
	required := s.Required()
	canClaim := len(s.Spec.Claims) > 0 && slices.ContainsFunc(required, func(c *plan.Component) bool { return len(c.Spec.Exact) > 0 })
	if !canClaim || len(required) < 2 || e.options.Trial {
		return
	}
	if routing := s.Routing(); routing.Doubt == nil {
		e.add(jen.Id(source).Dot("RoutesAlike").Call(jen.Lit(routing.Rules)))
	}
}

// intercept declares an interceptor, unless the list has it twice, and returns its call.
func (e *emitter) intercept(source string, i *plan.Component) *jen.Statement {
	if e.variables[i] == "" {
		e.declare(i, e.construct(i))
	}
	call := jen.Id(e.variables[i]).Dot("Intercept").Call(jen.Id("e"))
	if e.options.Trial {
		return call
	}
	step := e.names.variable(i.Name+" step", source)
	e.add(jen.Id(step).Op(":=").Id(source).Dot("Step").Call(jen.Lit(i.Name)))
	return jen.Id(step).Dot("Keeps").Call(jen.Id("e"), call)
}

func (e *emitter) sinks() {
	groups := slices.DeleteFunc(slices.Clone(e.agent.Groups), func(g *plan.Group) bool { return g.Processor == nil || e.options.StateOnly })
	for _, s := range e.agent.Sinks {
		e.begin("Sink", s.Component)
		sink := jen.Id("a").Dot("Sink").Call(jen.Lit(s.Name), e.construct(s.Component), jen.Id(e.variables[s.Channel])).Add(e.at(s.Component))
		if slices.ContainsFunc(groups, func(g *plan.Group) bool { return slices.Contains(g.Sinks, s) }) {
			e.declare(s.Component, sink)
		} else {
			e.add(sink)
		}
	}
	for _, g := range groups {
		e.paragraph("Sink group", g.Name, g.Processor.Span)
		args := []jen.Code{e.construct(g.Processor)}
		for _, s := range g.Sinks {
			args = append(args, jen.Id(e.variables[s.Component]))
		}
		e.add(jen.Id("a").Dot("Group").Call(args...))
	}
}
