package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/spec"
)

const embeddedPackage = spec.Runtime + "embedded"

// embed writes the API of a package that runs the agent inside a program.
func (e *emitter) embed(info jen.Code) {
	f := e.main
	f.PackageComment(fmt.Sprintf("Package %s runs the Flume agent %s inside a program.", e.options.Package, safe(e.agent.Name)))
	for _, alias := range [][2]string{
		{"Agent", "is a running agent. Put and PutAll queue events, and Stop delivers them and ends it."},
		{"Event", "has Headers, a map of strings, and a Body of bytes."},
		{"Options", "is how to run the agent. The zero value is usable."},
	} {
		f.Comment(alias[0] + " " + alias[1])
		f.Type().Id(alias[0]).Op("=").Qual(embeddedPackage, alias[0])
	}
	f.Comment("ErrStopped is the error of a put after Stop.")
	f.Var().Id("ErrStopped").Op("=").Qual(embeddedPackage, "ErrStopped")
	f.Comment("Start starts the agent.")
	f.Func().Id("Start").Params(jen.Id("options").Id("Options")).Params(jen.Op("*").Id("Agent"), jen.Error()).Block(
		jen.Return(jen.Qual(embeddedPackage, "Start").Call(info, jen.Id("wire"), jen.Id("options"))),
	)
	f.Line()
	e.add(jen.Empty(), jen.Return(jen.Id(e.variables[e.agent.Inlet.Component])))
	f.Func().Id("wire").Params(jen.Id("a").Op("*").Qual(agentPackage, "Agent")).Op("*").Qual(agentPackage, "Source").Block(e.body...)
}
