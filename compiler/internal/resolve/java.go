package resolve

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/jar"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/source/jms/provider"
)

// hostedInterfaces has the interface that Flume asks of each kind of class that an agent can host.
var hostedInterfaces = map[string]string{
	spec.Source:       "org.apache.flume.Source",
	spec.Sink:         "org.apache.flume.Sink",
	spec.Interceptor:  "org.apache.flume.interceptor.Interceptor$Builder",
	spec.Selector:     "org.apache.flume.ChannelSelector",
	spec.Serializer:   "org.apache.flume.serialization.EventSerializer$Builder",
	spec.Deserializer: "org.apache.flume.serialization.EventDeserializer$Builder",
	spec.Handler:      "org.apache.flume.source.http.HTTPSourceHandler",
}

const flumeJarsAdvice = "pass --jar with the lib folder of the Flume that it was built for"

// canHost reports whether a class of a kind is in the jars.
func (r *resolver) canHost(kind, class string) bool {
	return hostedInterfaces[kind] != "" && r.Classes.Has(class)
}

// hostedType checks a class that the jars have, and returns it as a type of component.
// It returns nil if Java could not run the class.
func (k *keys) hostedType(kind, name string, at diag.Span) *spec.Component {
	class, err := k.Classes.Find(name)
	var found *jar.Inspection
	if err == nil {
		found, err = k.Classes.Inspect(class)
	}
	if err != nil {
		k.log.Errorf(at, "%v", err)
		return nil
	}
	if !k.checkClass(kind, class, found, at) {
		return nil
	}
	if len(found.Missing) > 0 {
		first := found.Missing[0]
		more := ""
		if len(found.Missing) > 1 {
			more = fmt.Sprintf(", and %d more are missing", len(found.Missing)-1)
		}
		k.log.Warnf(diag.MissingClass, at, "%s uses %s, which no jar has%s; Java fails only if it comes to that code", first.By, first.Class, more).
			Fix("pass --jar with that library")
	}
	return spec.Hosted(kind, name, spec.Class{Jar: filepath.Base(class.Jar.Path), Java: found.Java, OnlyLoop: found.OnlyLoop})
}

func (k *keys) checkClass(kind string, class *jar.Class, found *jar.Inspection, at diag.Span) bool {
	if len(found.MissingAncestors) > 0 {
		missing := found.MissingAncestors[0]
		d := k.log.Errorf(at, "%s extends or implements %s, which no jar has", missing.By, missing.Class).Fix("pass --jar with that library")
		if strings.HasPrefix(missing.Class, flumePackage) {
			d.Fix(flumeJarsAdvice)
		}
		return false
	}
	if !slices.Contains(found.Ancestors, hostedInterfaces[kind]) {
		k.reportWrongKind(kind, class, found, at)
		return false
	}
	isRunnable := slices.Contains(found.Ancestors, "org.apache.flume.PollableSource") || slices.Contains(found.Ancestors, "org.apache.flume.EventDrivenSource")
	if kind == spec.Source && !isRunnable {
		k.log.Errorf(at, "%s is neither a PollableSource nor an EventDrivenSource, so Flume could not run it", class.Name)
		return false
	}
	if why := class.Uninstantiable(); why != "" {
		k.log.Errorf(at, "Java cannot make a %s: %s", class.Name, why)
		return false
	}
	for _, name := range jar.Required {
		if !k.Classes.Has(name) {
			k.log.Errorf(at, "%s runs against Flume's own jars, and none has %s", class.Name, name).Fix(flumeJarsAdvice)
			return false
		}
	}
	return true
}

func (k *keys) reportWrongKind(kind string, class *jar.Class, found *jar.Inspection, at diag.Span) {
	d := k.log.Errorf(at, "%s is no %s: it does not implement %s", class.Name, kind, hostedInterfaces[kind])
	for other, wanted := range hostedInterfaces {
		if slices.Contains(found.Ancestors, wanted) {
			d.Fix("it is a type of %s", other)
		}
	}
	for _, name := range k.Classes.Similar(class.Name) {
		inner, _ := k.Classes.Find(name) // One that cannot be read is no help.
		if strings.HasPrefix(name, class.Name+"$") && inner != nil && slices.Contains(inner.Interfaces, hostedInterfaces[kind]) {
			d.Fix("write %s", name)
		}
	}
}

// context reads every key under a prefix, since only the class knows which it has.
func (k *keys) context(c *plan.Component, prefix string) *plan.Record {
	r := &plan.Record{Struct: &spec.Struct{}}
	for _, v := range k.values {
		name, isUnder := strings.CutPrefix(v.name, prefix)
		belongsToAPart := c.Spec.Kind == spec.Source && (strings.HasPrefix(name, "interceptors") || strings.HasPrefix(name, "selector."))
		if !isUnder || belongsToAPart {
			continue
		}
		v.read = true
		field := &spec.Field{Name: name, Type: spec.String, Keys: []string{name}}
		if props.IsSecretKey(name) {
			field.Flags = append(field.Flags, spec.Secret)
		}
		// Classes have templates and quotes of their own.
		field.Flags = append(field.Flags, spec.Shell, spec.Quoted)
		s := &plan.Setting{Field: field, Key: v.Key, Spellings: []string{v.Key}, Name: v.name, Given: true, Span: v.ValueSpan, Text: v.text}
		if v.ok {
			k.convert(s, v, r)
		}
		r.Settings = append(r.Settings, s)
	}
	return r
}

// stockOrJava returns the type that was found, or else Flume's own class for a stock source
// or sink that needs a class which only that can load, such as a JMS factory or an HBase
// serializer. It returns nil after an error.
func (k *keys) stockOrJava(found *spec.Component, name string, at diag.Span) *spec.Component {
	original, isStock := spec.FindStock(found.Kind, name)
	if !isStock || found.Class != nil || found.Kind != spec.Source && found.Kind != spec.Sink {
		return found
	}
	cause := k.keyThatNeedsJava(found)
	if cause == nil {
		return found
	}
	if !k.Classes.Has(original.Class()) {
		k.log.Errorf(at, "only Flume's own %s can use the class in %s, and no jar has %s", found.Kind, cause.name, original.Class()).Fix(flumeJarsAdvice)
		return nil
	}
	k.log.Warnf(diag.StandIn, at, "%s runs in Java, as Flume's %s, since only that can use the class in %s", k, original.Class(), cause.name).
		Note(cause.ValueSpan, "the class is named here")
	return k.hostedType(found.Kind, original.Class(), at)
}

// keyThatNeedsJava resolves a component on trial, and returns a key that names a class
// of the jars and has an error.
func (k *keys) keyThatNeedsJava(found *spec.Component) *value {
	var candidates []*value
	for _, v := range k.values {
		text := v.text.String()
		// The jars are read only for a file that may need them.
		isPart := strings.HasPrefix(v.name, "interceptors.") || strings.HasPrefix(v.name, "selector.")
		if v.name != "type" && !isPart && javaClass.MatchString(text) && k.Classes != nil {
			candidates = append(candidates, v)
		}
	}
	if len(candidates) == 0 {
		return nil
	}

	trial := k.onTrial()
	c := trial.instance(found, k.name, k.span, "")
	for _, v := range trial.values {
		trial.applyRules(v)
	}
	for _, v := range candidates {
		hasError := slices.ContainsFunc(trial.log.Sorted(nil), func(d *diag.Diagnostic) bool {
			return d.Warning == "" && d.Span.File == v.KeySpan.File && d.Span.Start >= v.KeySpan.Start && d.Span.Start <= v.ValueSpan.End
		})
		isHostedPart := slices.ContainsFunc(trial.choices, func(ch choice) bool { return ch.key == v.name && hostedInterfaces[ch.kind] != "" })
		if (hasError && !isHostedPart || needsJMSClient(c, v)) && k.Classes.Has(v.text.String()) {
			return v
		}
	}
	return nil
}

// onTrial returns a copy of the keys whose reading leaves no trace.
func (k *keys) onTrial() *keys {
	r := *k.resolver
	r.log = new(diag.Log)
	b := *k.builder
	b.resolver = &r
	l := &ledger{builder: &b, prefix: k.prefix, byName: map[string]*value{}}
	for _, v := range k.values {
		copied := *v
		l.values = append(l.values, &copied)
		l.byName[v.name] = &copied
	}
	return &keys{ledger: l, noun: k.noun, name: k.name, span: k.span}
}

// needsJMSClient reports whether a key names the factory of a JMS source that Go cannot
// serve: for its vendor, for the protocol of its URL, or for a name in JNDI.
func needsJMSClient(c *plan.Component, v *value) bool {
	source, isJMS := stock.As[stock.JMSSource](c)
	if !isJMS || source.Factory.Key != v.Key {
		return false
	}
	known, needTLS := provider.Factory(v.text.String())
	var urlErr, nameErr error
	if url, ok := plan.As[plan.String](source.ProviderURL); ok {
		_, urlErr = provider.Brokers(string(url), needTLS)
	}
	if name, ok := plan.As[plan.String](source.Destination); ok {
		locator, _ := plan.As[plan.String](source.Locator)
		_, nameErr = provider.Destination(string(name), string(locator))
	}
	return !known || urlErr != nil || nameErr != nil
}

// planJVM gives the plan a JVM, if it has a class.
func (b *builder) planJVM() {
	var roots []string
	version := oldestJava
	for c := range b.plan.Hosted() {
		roots = append(roots, c.Spec.Name())
		version = max(version, c.Spec.Class.Java)
		for _, s := range c.Settings {
			roots = append(roots, s.Text.String())
		}
	}
	if roots != nil {
		b.plan.JVM = &plan.JVM{Version: version, Classes: b.Classes, Roots: roots}
	}
}

const oldestJava = 8
