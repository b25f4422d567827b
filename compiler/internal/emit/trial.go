package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

const trialPackage = spec.Runtime + "agent/trial"

// destination is a type in package trial, and the settings that it shares with a component.
type destination struct {
	name   string
	fields []string
}

var destinations = map[string]destination{
	spec.Runtime + "sink/hdfs":          {"Files", []string{"Path", "FilePrefix", "UseLocalTimeStamp", "TimeZone", "Round", "RoundUnit", "RoundValue"}},
	spec.Runtime + "sink/fileroll":      {"Folder", []string{"Directory"}},
	spec.Runtime + "sink/kafka":         {"Kafka", []string{"Topic", "AllowTopicOverride", "TopicHeader"}},
	spec.Runtime + "sink/elasticsearch": {"Index", []string{"IndexName"}},
	spec.Runtime + "channel/kafka":      {"KafkaChannel", []string{"Topic"}},
}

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
	for _, c := range e.agent.Channels {
		if _, known := destinations[c.Spec.Path]; known {
			e.add(jen.Id("t").Dot("Channel").Call(jen.Lit(c.Name), e.destination(c)))
		}
	}
	for _, s := range e.agent.Sinks {
		e.add(jen.Id("t").Dot("Sink").Call(jen.Lit(s.Name), jen.Lit(s.Channel.Name), e.destination(s.Component)))
	}
}

func (e *emitter) destination(c *plan.Component) jen.Code {
	d, known := destinations[c.Spec.Path]
	if !known {
		return jen.Nil()
	}
	shared := &plan.Record{}
	for _, name := range d.fields {
		shared.Settings = append(shared.Settings, c.Get(name))
	}
	return jen.Qual(trialPackage, d.name).Add(fields(e.lines(shared, c.Name)...))
}

// trial writes the main function of a trial.
func (e *emitter) trial() {
	e.main.Func().Id("main").Params().Block(jen.Qual(trialPackage, "Main").Call(jen.Id("wire")))
	e.main.Line()
	e.main.Func().Id("wire").Params(jen.Id("a").Op("*").Qual(agentPackage, "Agent"), jen.Id("t").Op("*").Qual(trialPackage, "Trial")).Block(e.body...)
}
