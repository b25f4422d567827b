package emit

import (
	"crypto/sha256"
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/shape"
)

const (
	hostFilePackage = spec.Runtime + "agent/hostfile"
	shapePackage    = spec.Runtime + "value/shape"
	// shapeFile has the shape of a configurable agent.
	shapeFile = "shape.go"
)

// fromFile returns the late value that a text is, if it is one of the host's file.
func fromFile(text plan.Text) *plan.Late {
	if len(text) == 1 && text[0].Late != nil && text[0].Late.Origin == plan.File {
		return text[0].Late
	}
	return nil
}

// fileValue returns a late.Value.
func fileValue(l *plan.Late) *jen.Statement {
	switch l.Piece {
	case plan.WholeValue:
		return jen.Id("file").Dot("Value").Call(jen.Lit(l.Name))
	case plan.FolderOfValue:
		return jen.Id("file").Dot("Folder").Call(jen.Lit(l.Name))
	}
	return jen.Id("file").Dot("Piece").Call(jen.Lit(l.Name), jen.Lit(l.Piece))
}

// fileExpr returns a late.Expr.
func fileExpr(l *plan.Late) *jen.Statement {
	if l.Piece < 0 {
		return jen.Id("file").Dot("Text").Call(jen.Lit(l.Name))
	}
	return jen.Id("file").Dot("PieceText").Call(jen.Lit(l.Name), jen.Lit(l.Piece))
}

// shapeHash stands in for the hash of the configuration, from which a secret could be guessed.
func shapeHash(s *shape.Shape) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%+v %+v", s.Plain, s.Fixed))
	return fmt.Sprintf("%x", sum[:8])
}

// configurable writes the main function of an agent that reads its host's file, and returns the shape.
func (e *emitter) configurable(info jen.Code) *jen.File {
	e.main.Func().Id("main").Params().Block(jen.Qual(hostFilePackage, "Main").Call(info, jen.Id("builtShape"), jen.Id("wire")))
	e.main.Line()
	e.main.Func().Id("wire").Params(jen.Id("a").Op("*").Qual(agentPackage, "Agent"), jen.Id("file").Op("*").Qual(hostFilePackage, "File")).Block(e.body...)

	s := e.agent.Shape
	var plain, fixed []jen.Code
	for _, p := range s.Plain {
		plain = append(plain, plainLiteral(p).Op(","))
	}
	for _, f := range s.Fixed {
		items := []jen.Code{keyed("Key", jen.Lit(f.Key)), keyed("Value", jen.Lit(f.Value)), ifSet("Words", f.Words), ifSet("AnyCase", f.AnyCase)}
		fixed = append(fixed, jen.Values(items...).Op(","))
	}

	file := jen.NewFile("main")
	file.HeaderComment(Marker)
	file.ImportName(shapePackage, "shape")
	file.Comment("builtShape says which keys a host's file may change.")
	file.Var().Id("builtShape").Op("=").Qual(shapePackage, "Shape").Add(fields(
		field("Encoding", e.options.Encoding.Code()),
		field("Plain", jen.Index().Qual(shapePackage, "Plain").Add(fields(plain...))),
		field("Fixed", jen.Index().Qual(shapePackage, "Fixed").Add(fields(fixed...))),
		field("Unused", stringList(s.Unused)),
	))
	return file
}

func plainLiteral(p shape.Plain) *jen.Statement {
	items := []jen.Code{
		keyed("Keys", stringList(p.Keys)), ifSet("Default", p.Default), ifSet("Required", p.Required), ifSet("Lenient", p.Lenient),
		ifSet("Pick", p.Pick), ifSet("Picked", p.Picked), ifSet("FileName", p.FileName),
	}
	if p.Template != nil {
		items = append(items, keyed("Template", jen.Index().String().ValuesFunc(func(g *jen.Group) {
			for _, piece := range p.Template {
				if piece == shape.Free {
					g.Qual(shapePackage, "Free")
				} else {
					g.Lit(piece)
				}
			}
		})))
	}
	return jen.Values(items...)
}

func keyed(name string, value jen.Code) jen.Code { return jen.Id(name).Op(":").Add(value) }

// ifSet leaves out a field with its zero value.
func ifSet[T string | bool](name string, value T) jen.Code {
	var zero T
	if value == zero {
		return jen.Null()
	}
	return keyed(name, jen.Lit(value))
}
