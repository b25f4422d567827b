package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/flumec/flumec/compiler/internal/spec"
)

// Routing says whether an event that a source reads again takes the route that it took
// before. Only then may a channel skip what it has had: see claims.go in runtime/agent.
type Routing struct {
	// Doubt is the component that could send it another way, or nil.
	Doubt *Component
	// Header is the one that decides, if any does.
	Header string
	// Rules changes with each setting that could change a route. It is empty if there is no choice.
	Rules string
}

// Required returns the channels that some route requires.
func (s *Source) Required() []*Component {
	return slices.DeleteFunc(slices.Clone(s.Channels), func(c *Component) bool {
		return !slices.ContainsFunc(s.Routes(), func(r Route) bool { return slices.Contains(r.Required, c) })
	})
}

// Routing needs a source that has no errors. Whatever it cannot tell is a doubt.
func (s *Source) Routing() Routing {
	switch {
	case len(s.Required()) < 2:
		return Routing{}
	case s.Route == nil:
		return Routing{Doubt: s.Selector}
	case len(s.Cases) == 0:
		return Routing{}
	}
	header, isKnown := As[String](s.CaseHeader)
	if !isKnown || s.Selector.hasLateValue() {
		return Routing{Doubt: s.Selector}
	}
	return Routing{Doubt: s.whatVaries(string(header)), Header: string(header), Rules: s.digestOfRules()}
}

// whatVaries returns a component by which a header could differ when its event is read again, or nil.
func (s *Source) whatVaries(header string) *Component {
	if s.isForeign() || s.varies(header) || s.hasLateHeader(header) {
		return s.Component
	}
	for n, i := range s.Interceptors {
		isLate := i.hasLateValue()
		sets := i.MaySet(header)
		// One that names no header may remove any, or rewrite the body.
		doesAnything := isLate && i.Flagged(spec.Header) == nil
		// A later one may make the header from the body.
		feedsAnother := i.Spec.Varies.Body && slices.ContainsFunc(s.Interceptors[n+1:], func(later *Component) bool { return later.MaySet(header) })
		if i.isForeign() || i.varies(header) || isLate && sets || doesAnything || feedsAnother {
			return i
		}
	}
	return nil
}

// MaySet reports whether a component, or one nested in it, may set a header.
func (c *Component) MaySet(header string) bool {
	if slices.Contains(c.Spec.Sets, header) || slices.Contains(c.Spec.Sets, "*") {
		return true
	}
	for s := range c.All() {
		if nested := s.Nested(); nested != nil && nested.MaySet(header) {
			return true
		}
		if s.Field.Has(spec.Header) && s.mayName(header) {
			return true
		}
	}
	return false
}

func (s *Setting) mayName(header string) bool {
	return s != nil && s.Value != nil && (s.Text.IsLate() || s.Text.String() == header)
}

// varies reports whether a component's traits say so of a header.
func (c *Component) varies(header string) bool {
	v := c.Spec.Varies
	return v.AllHeaders && c.MaySet(header) || slices.Contains(v.Headers, header) ||
		slices.ContainsFunc(v.Fields, func(field string) bool { return c.Get(field).mayName(header) })
}

// isForeign reports whether any of a component is a plug-in or a Java class.
func (c *Component) isForeign() bool {
	for s := range c.All() {
		if nested := s.Nested(); nested != nil && nested.isForeign() {
			return true
		}
	}
	return c.Spec.IsPlugin() || c.IsHosted()
}

func (r *Record) hasLateValue() bool {
	for s := range r.All() {
		if s.Text.IsLate() {
			return true
		}
	}
	return false
}

// hasLateHeader reports whether a late value is the name of a header, or is in the element
// of a list that sets this one. A source's other late values say where it reads.
func (r *Record) hasLateHeader(header string) bool {
	for s := range r.All() {
		if s.Field.Has(spec.Header) && s.Text.IsLate() {
			return true
		}
		elements, _ := As[Elements](s)
		for _, element := range elements {
			if element.Flagged(spec.Header).mayName(header) && element.hasLateValue() {
				return true
			}
		}
	}
	return false
}

// digestOfRules covers the source too, which has a say in bodies and headers.
func (s *Source) digestOfRules() string {
	digest := sha256.New()
	for _, c := range slices.Concat([]*Component{s.Component, s.Selector}, s.Interceptors) {
		_, _ = fmt.Fprintf(digest, "%q\n", c.Spec.Name())
		for setting := range c.All() {
			if setting.Given && !setting.Field.Has(spec.Secret) {
				_, _ = fmt.Fprintf(digest, "%q=%q\n", setting.Name, setting.Text.String())
			}
		}
	}
	// The routes lack the channels that a mapping names and the source does not list.
	for _, c := range s.Channels {
		_, _ = fmt.Fprintf(digest, "%q\n", c.Name)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:6])
}
