// Package stock gives typed views of the stock components, for the code that knows
// one of them. A view has a field for each setting of the component's Config, so
// that a renamed field breaks the build, and does not turn a check off.
//
// The compiler cannot use the Configs themselves, since it would then link every
// client library. The views are generated from them; see package generate.
package stock

//go:generate go run ./generate

import (
	"reflect"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// View is one of the generated types.
type View interface {
	// origin returns the struct that the view was generated from.
	origin() (folder, name string)
}

// List is the setting of a slice of structs, with a view of each element.
type List[V View] struct {
	*plan.Setting
	Items []V
}

// Is reports whether c is the component that V views. It may be nil.
func Is[V View](c *plan.Component) bool {
	return c != nil && views[V](c.Struct)
}

// IsSpec reports whether s is the type of component that V views.
func IsSpec[V View](s *spec.Component) bool {
	var view V
	folder, _ := view.origin()
	return s.Path == spec.Runtime+folder
}

// As returns the view of c, if it is that component. It may be nil.
func As[V View](c *plan.Component) (view V, ok bool) {
	if !Is[V](c) {
		return view, false
	}
	fill(reflect.ValueOf(&view).Elem(), c, c.Record)
	return view, true
}

// All returns a view of each of an agent's components of one type.
func All[V View](a *plan.Agent) (found []V) {
	for c := range a.Components() {
		if view, ok := As[V](c); ok {
			found = append(found, view)
		}
	}
	return found
}

// Within returns the view of a struct that several components share, if r is one or has one.
func Within[V View](r *plan.Record) (view V, ok bool) {
	if views[V](r.Struct) {
		fill(reflect.ValueOf(&view).Elem(), nil, r)
		return view, true
	}
	for s := range r.All() {
		if inner, isStruct := plan.As[*plan.Record](s); isStruct && views[V](inner.Struct) {
			return Within[V](inner)
		}
	}
	return view, false
}

func views[V View](s *spec.Struct) bool {
	var view V
	folder, name := view.origin()
	return s.Path == spec.Runtime+folder && s.Name == name
}

// fill sets each field of a view to the setting of the same name.
func fill(view reflect.Value, c *plan.Component, r *plan.Record) {
	if c != nil {
		view.FieldByName("Component").Set(reflect.ValueOf(c))
	}
	for _, s := range r.Settings {
		field := view.FieldByName(s.Field.Name)
		switch s.Field.Type {
		case spec.Inline:
			inner, _ := plan.As[*plan.Record](s)
			fill(field, nil, inner)
		case spec.Elements:
			field.FieldByName("Setting").Set(reflect.ValueOf(s))
			elements, _ := plan.As[plan.Elements](s)
			items := field.FieldByName("Items")
			items.Set(reflect.MakeSlice(items.Type(), len(elements), len(elements)))
			for i, element := range elements {
				fill(items.Index(i), nil, element)
			}
		default:
			field.Set(reflect.ValueOf(s))
		}
	}
}
