package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
)

const trialPackage = spec.Runtime + "agent/trial"

// isEnd reports whether c could touch the world, and so has no place in a trial.
func isEnd(c *plan.Component) bool {
	return slices.Contains([]string{spec.Source, spec.Channel, spec.Sink}, c.Spec.Kind)
}

// traced returns an interceptor that tells the trial when it drops an event.
func (e *emitter) traced(c *plan.Component) jen.Code {
	return jen.Id("t").Dot("Interceptor").Call(jen.Lit(c.Name), e.constructIn(c, c.Name))
}

// trialEnds tells the trial of its source, and of how each sink names its destination.
func (e *emitter) trialEnds() {
	e.add(jen.Empty(), jen.Id("t").Dot("Source").Call(jen.Id(e.variables[e.agent.Sources[0].Component])))
	e.trialMultiline(e.agent.Sources[0].Component)
	for _, c := range e.agent.Channels {
		if c.Spec.Destination != nil {
			e.add(jen.Id("t").Dot("Channel").Call(jen.Lit(c.Name), e.destination(c)))
		}
	}
	for _, s := range e.agent.Sinks {
		e.add(jen.Id("t").Dot("Sink").Call(jen.Lit(s.Name), jen.Lit(s.Channel.Name), e.destination(s.Component)))
	}
}

// trialMultiline tells the trial how the source joins lines, if it does.
func (e *emitter) trialMultiline(source *plan.Component) {
	taildir, ok := stock.As[stock.TaildirSource](source)
	if !ok {
		return
	}
	start, continued := taildir.Multiline.Start, taildir.Multiline.Continue
	if start.Value == nil && continued.Value == nil {
		return
	}
	shared := &plan.Record{Settings: []*plan.Setting{start, continued, taildir.MaxLineBytes}}
	e.add(jen.Id("t").Dot("Join").Call(jen.Qual(trialPackage, "Multiline").Add(fields(e.lines(shared, source.Name)...))))
}

// destination returns a trial.Destination, which has a field for each role of the directive.
func (e *emitter) destination(c *plan.Component) jen.Code {
	d := c.Spec.Destination
	if d == nil {
		return jen.Nil()
	}
	lines := []jen.Code{field("Noun", jen.Lit(d.Noun))}
	add := func(name string, s *plan.Setting) {
		if s != nil && s.Value != nil {
			lines = append(lines, field(name, e.trialValue(s, c.Name)))
		}
	}
	for _, part := range d.Parts {
		s := c.Get(part.Field)
		switch {
		case part.Role != spec.RoleName:
			add(strings.ToUpper(string(part.Role[:1]))+string(part.Role[1:]), s)
		case s.Field.Type == spec.Template:
			add("Name", s)
			add("LocalClock", c.ClockOf(s))
		default:
			add("PlainName", s)
		}
	}
	return jen.Op("&").Qual(trialPackage, "Destination").Add(fields(lines...))
}

// trialValue returns a setting as a basic type, since a trial does not link its component.
func (e *emitter) trialValue(s *plan.Setting, owner string) jen.Code {
	basicField := *s.Field
	basicField.Named = nil
	basicField.Pointer = false
	basic := *s
	basic.Field = &basicField
	return e.value(&basic, owner)
}

// trial writes the main function of a trial.
func (e *emitter) trial() {
	e.main.Func().Id("main").Params().Block(jen.Qual(trialPackage, "Main").Call(jen.Id("wire")))
	e.main.Line()
	e.main.Func().Id("wire").Params(jen.Id("a").Op("*").Qual(agentPackage, "Agent"), jen.Id("t").Op("*").Qual(trialPackage, "Trial")).Block(e.body...)
}
