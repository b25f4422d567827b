package emit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/gobuild"
	"github.com/flumec/flumec/compiler/internal/jar"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

const httpHostPackage = spec.HostPackage + "/javahttp"

// startJVM declares the JVM, if the code so far has used it.
func (e *emitter) startJVM() {
	if !e.usesJVM {
		return
	}
	config := jen.Qual(spec.HostPackage, "Config").Add(fields(
		field("Jars", jen.Id("flumecJars")),
		field("Version", jen.Lit(e.agent.JVM.Version)),
		field("Flags", jen.Id("a").Dot("JavaFlags").Call()),
	))
	e.add(jen.Id("jvm").Op(":=").Qual(spec.HostPackage, "New").Call(config))
	e.add(jen.Id("a").Dot("Service").Call(jen.Lit("java"), jen.Id("jvm")))

	e.main.Comment("//go:embed " + gobuild.JarDir)
	e.main.Var().Id("flumecJars").Qual("embed", "FS")
}

// jarFiles returns the jars by their paths, which sort in the order of the class path.
func (e *emitter) jarFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	if !e.usesJVM {
		return files, nil
	}
	// The Java side of the agent uses these, whatever the classes do.
	roots := slices.Concat(e.agent.JVM.Roots, jar.Required, []string{"org.apache.flume.channel.BasicChannelSemantics"})
	jars := e.agent.JVM.Classes.Needed(roots)
	contents, err := jar.ReadAll(jars)
	for i, data := range contents {
		files[fmt.Sprintf("%s/%04d-%s.jar", gobuild.JarDir, i, plainFileName(jars[i].Path))] = data
	}
	return files, err
}

// plainFileName keeps the characters of a jar's name that go:embed and a class path take.
func plainFileName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

func (e *emitter) jvm() jen.Code {
	e.usesJVM = true
	return jen.Id("jvm")
}

// class returns the braces of a java.Class.
func (e *emitter) class(c *plan.Component, name string) *jen.Statement {
	lines := []jen.Code{field("Type", jen.Lit(c.Spec.Name())), field("Name", jen.Lit(name))}
	var context []jen.Code
	for _, s := range c.Settings {
		context = append(context, jen.Lit(s.Field.Name).Op(":").Add(e.plain(s)).Op(","))
	}
	if context != nil {
		lines = append(lines, field("Context", jen.Map(jen.String()).String().Add(fields(context...))))
	}
	if loops := c.Spec.Class.OnlyLoop; loops != nil && c.Spec.Kind == spec.Interceptor {
		lines = append(lines, field("OnlyLoop", stringList(loops)))
	}
	return fields(lines...)
}

func stringList(items []string) *jen.Statement {
	return jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, item := range items {
			g.Lit(item)
		}
	})
}

// constructHosted makes a class that is, or is nested in, the component called owner.
func (e *emitter) constructHosted(c *plan.Component, owner string) jen.Code {
	class := jen.Qual(spec.HostPackage, "Class").Add(e.class(c, owner))
	switch c.Spec.Kind {
	case spec.Source:
		return jen.Qual(spec.HostPackage, "Source").Call(e.jvm(), class, jen.Lit(e.beginsInJava(owner)))
	case spec.Handler:
		return jen.Qual(httpHostPackage, "Handler").Call(e.jvm(), class, jen.Lit(e.beginsInJava(owner)))
	case spec.Sink:
		i := slices.IndexFunc(e.agent.Sinks, func(s *plan.Sink) bool { return s.Component == c })
		return jen.Qual(spec.HostPackage, "Sink").Call(e.jvm(), class, jen.Lit(e.agent.Sinks[i].Channel.Name))
	case spec.Serializer:
		return jen.Qual(spec.HostPackage, "Serializer").Call(e.jvm(), class)
	case spec.Deserializer:
		return jen.Qual(spec.HostPackage, "Deserializer").Call(e.jvm(), class)
	}
	panic("emit: a hosted " + c.Spec.Kind)
}

// beginsInJava reports whether a class is the first to see the events of the source of this name.
func (e *emitter) beginsInJava(name string) bool {
	i := slices.IndexFunc(e.agent.Sources, func(s *plan.Source) bool { return s.Name == name })
	return pipeline(e.agent.Sources[i])[0].IsHosted()
}

// pipeline returns a source's interceptors, and then its selector.
func pipeline(s *plan.Source) []*plan.Component {
	return append(slices.Clone(s.Interceptors), s.Selector)
}

// stages writes the interceptors of a source that has a Java one, or a Java selector.
// Neighbours in one language share a stage.
func (e *emitter) stages(s *plan.Source, source string) {
	rest := s.Interceptors
	if s.Selector.IsHosted() {
		rest = pipeline(s)
	}
	for len(rest) > 0 {
		isJava := rest[0].IsHosted()
		n := slices.IndexFunc(rest, func(c *plan.Component) bool { return c.IsHosted() != isJava })
		if n < 0 {
			n = len(rest)
		}
		if isJava {
			e.add(jen.Id(source).Dot("Stage").Call(jen.Qual(spec.HostPackage, "Stage").Call(e.jvm(), e.chain(s, rest[:n]))))
		} else {
			e.goStage(source, rest[:n])
		}
		rest = rest[n:]
	}
}

func (e *emitter) goStage(source string, interceptors []*plan.Component) {
	var keeps *jen.Statement
	for _, i := range interceptors {
		call := e.intercept(source, i)
		if keeps == nil {
			keeps = call
		} else {
			keeps.Op("&&").Add(call)
		}
	}
	e.add(jen.Id(source).Dot("Intercept").Call(
		jen.Func().Params(jen.Id("e").Op("*").Qual(eventPackage, "Draft")).Bool().Block(jen.Return(keeps))))
}

func (e *emitter) chain(s *plan.Source, classes []*plan.Component) jen.Code {
	var interceptors, selector []jen.Code
	for _, c := range classes {
		if c != s.Selector {
			interceptors = append(interceptors, e.class(c, c.Name).Op(","))
			continue
		}
		var channels []string
		for _, channel := range s.Channels {
			channels = append(channels, channel.Name)
		}
		selector = []jen.Code{
			field("Selector", jen.Op("&").Qual(spec.HostPackage, "Class").Add(e.class(c, s.Name))),
			field("Channels", stringList(channels)),
		}
	}

	var lines []jen.Code
	if interceptors != nil {
		lines = append(lines, field("Interceptors", jen.Index().Qual(spec.HostPackage, "Class").Add(fields(interceptors...))))
	}
	lines = append(lines, selector...)
	if s.MeetsAny(s.Spec.Singly) {
		lines = append(lines, field("Singly", jen.True()))
	} else if size := s.Flagged(spec.Batch); size != nil && size.Value != nil {
		lines = append(lines, field("ListSize", e.plain(size)))
	}
	return jen.Qual(spec.HostPackage, "Chain").Add(fields(lines...))
}
