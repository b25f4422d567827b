package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

// component reads a component whose type must be given. Its keys begin with prefix.
func (k *keys) component(kind, name, typeKey, prefix string) *plan.Component {
	v := k.take(nil, typeKey)
	if v == nil {
		what := "type"
		if name == "" {
			what = typeKey
		}
		k.need(nil, typeKey, what)
		k.excused = append(k.excused, prefix)
		return nil
	}
	return k.chosen(kind, name, v, prefix)
}

// nested reads a component that has a default type.
func (k *keys) nested(kind, typeKey, prefix, fallback string) *plan.Component {
	k.choices = append(k.choices, choice{typeKey, kind, prefix, false})
	if v := k.take(nil, typeKey); v != nil {
		return k.chosen(kind, "", v, prefix)
	}
	return k.instance(k.Catalog.Find(kind, fallback), "", k.span, prefix)
}

func (k *keys) chosen(kind, name string, v *value, prefix string) *plan.Component {
	var found *spec.Component
	typeName, ok := k.early(v.text, v.Entry)
	if ok && v.ok {
		found = k.findType(kind, typeName, v.ValueSpan, nil)
	}
	if found != nil {
		found = k.stockOrJava(found, typeName, v.ValueSpan)
	}
	return k.instance(found, name, v.ValueSpan, prefix)
}

// instance reads the keys of a component of a known type. With none, it excuses them.
func (k *keys) instance(found *spec.Component, name string, at diag.Span, prefix string) *plan.Component {
	if found != nil && found.Class != nil {
		c := &plan.Component{Name: name, Spec: found, Span: at, Prefix: k.prefix + prefix}
		c.Record = k.context(c, prefix)
		k.parts = append(k.parts, part{c, prefix})
		return c
	}
	if found != nil {
		config, err := found.Config()
		if err == nil {
			c := &plan.Component{Name: name, Spec: found, Span: at, Prefix: k.prefix + prefix}
			k.parts = append(k.parts, part{c, prefix})
			c.Record = k.record(config, scope{prefix: prefix, span: at})
			return c
		}
		k.log.Errorf(at, "cannot read the Config of %s: %v", found.Path, err)
	}
	k.excused = append(k.excused, prefix)
	return nil
}

// javaClass matches a name with a package, and one like MySource or Mine$Builder.
var javaClass = regexp.MustCompile(`^[\pL\d_$-]+(\.[\pL\d_$-]+)+$|^[A-Z]\w*(\$|[a-z][A-Z]|[A-Z][a-z])[\w$]*$`)

var plainWord = regexp.MustCompile(`^\w+$`)

// spoken returns a kind, such as hbase-serializer, as words.
func spoken(kind string) string { return strings.ReplaceAll(kind, "-", " ") }

// findType looks a type up, and says exactly why if there is none. The setting,
// which may be nil, is the one that chooses it.
func (k *keys) findType(kind, name string, at diag.Span, by *plan.Setting) *spec.Component {
	mapped, isMapped := k.Types[name]
	if isMapped {
		name = mapped
	}
	if found := k.Catalog.Find(kind, name); found != nil {
		return found
	}
	if stock, ok := spec.FindStock(kind, name); ok {
		if k.canHost(kind, stock.Class()) {
			return k.hostedType(kind, stock.Class(), at)
		}
		k.log.Errorf(at, "flumec does not support Flume's %s %s: %s", stock.Names[0], kind, stock.Refusal).
			Fix("to run Flume's own in Java, pass --jar with its lib folder")
		return nil
	}
	if !isMapped && k.canHost(kind, name) {
		return k.hostedType(kind, name, at)
	}

	if strings.Contains(name, "/") && module.CheckImportPath(name) == nil {
		k.reportUnlinked(kind, name, at)
		return nil
	}

	var names, shown []string
	if by != nil {
		none := by.Field.None
		names, shown = append(names, none...), append(shown, none[:min(len(none), 1)]...)
	}
	for _, c := range k.Catalog.OfKind(kind) {
		names, shown = append(names, c.Names...), append(shown, c.Name())
	}
	for _, s := range spec.AllStock {
		if s.Kind == kind {
			names = append(names, s.Names...)
		}
	}
	meant, isSlip := slip(name, kind, names)
	if javaClass.MatchString(name) && !isSlip && !isMapped {
		k.reportForeign(kind, name, at, shown)
		return nil
	}

	d := k.log.Errorf(at, "unknown %s type %q", kind, name)
	switch several := setting.List(name, ","); {
	case by != nil && len(several) > 1 && !slices.ContainsFunc(several, func(one string) bool { return k.Catalog.Find(kind, one) == nil }):
		d.Text = by.Name + " takes one value, not a list"
		d.Fix("write %s", strings.Join(several, " or "))
	case by != nil:
		d.Text = fmt.Sprintf("unknown %s %q", spoken(kind), name)
		d.Fix("it must be one of %s", strings.Join(shown, ", "))
	case !isMapped && plainWord.MatchString(name):
		d.Fix("if a patched Flume has it and a built-in type does the same job, pass --map %s=TYPE; `flumec components` lists them", name)
	default:
		d.Fix("`flumec components` lists the types")
	}
	if isMapped {
		d.Text += ", which --map stands in for this class"
	}
	if isSlip {
		d.Fix("did you mean %q?", meant)
	} else if i := slices.IndexFunc(k.Catalog.Components, func(c *spec.Component) bool { return c.Matches(name) }); i >= 0 && by == nil {
		d.Fix("that is a type of %s", k.Catalog.Components[i].Kind)
	}
	explainText(d, name)
	return nil
}

const flumePackage = "org.apache.flume."

// slip returns the type that name misspells. A class outside Flume's packages
// is never one: it is somebody's own, and may do anything.
func slip(name, kind string, names []string) (string, bool) {
	if !strings.Contains(name, ".") {
		for _, class := range names {
			// As in "kafka" or "KafkaSink", which have no alias.
			simple := diag.Fold(strings.TrimSuffix(class[strings.LastIndex(class, ".")+1:], "$Builder"))
			if strings.Contains(class, ".") && (simple == diag.Fold(name) || simple == diag.Fold(name)+kind) {
				return class, true
			}
		}
	} else if slices.Contains(names, name+"$Builder") {
		return name + "$Builder", true
	}
	meant, ok := diag.Nearest(name, names)
	return meant, ok && strings.HasPrefix(meant, flumePackage) == strings.Contains(name, ".")
}

var whyNotHosted = map[string]string{
	spec.Channel:   "the agent could not tell when its events are safe",
	spec.Processor: "it would have to call sinks that run in Go",
}

// reportForeign reports a Java class that is not Flume's. Built-in is the types of its kind.
func (k *keys) reportForeign(kind, name string, at diag.Span, builtIn []string) {
	if kind == spec.Channel || kind == spec.Processor {
		k.log.Errorf(at, "%s is a custom %s, which flumec cannot host: %s", name, kind, whyNotHosted[kind]).
			Fix("use a stock one, here or with --map '%s=TYPE'", name)
		return
	}
	if k.Classes != nil && k.Classes.Err() != nil {
		k.log.Errorf(at, "%v", k.Classes.Err())
		return
	}
	d := k.log.Errorf(at, "%s is not one of Flume's %ss, and no jar has it", name, spoken(kind)).
		Fix("pass --jar with its jar, and --jar with Flume's lib folder, to run it in Java")
	if k.Classes.Has(name) {
		d.Text = fmt.Sprintf("%s is a custom %s, which only a component that runs in Java can use", name, spoken(kind))
		d.Hint = ""
	} else if k.Classes != nil {
		k.suggestClass(d, name)
	}

	switch kind {
	case spec.Source, spec.Sink, spec.Interceptor, spec.Selector, spec.Serializer, spec.Deserializer, spec.Handler:
		d.Note(diag.Span{}, "to drop Java, stand in a built-in type with --map '%s=TYPE'; `flumec components` lists them", name)
	default:
		d.Note(diag.Span{}, "to drop Java, stand in one of %s with --map '%s=TYPE'", strings.Join(builtIn, ", "), name)
	}
	switch kind {
	case spec.Interceptor:
		d.Note(diag.Span{}, "json_filter drops bodies that are not JSON, and json_extractor sets headers from their fields")
		fallthrough
	case spec.Source, spec.Sink:
		d.Note(diag.Span{}, "or write it in Go: `flumec init %s example.com/you/NAME`, then pass --with ./NAME and map the class to that import path", kind)
	case spec.Selector, spec.Serializer, spec.Deserializer, spec.Handler:
		d.Note(diag.Span{}, "or write it in Go as a plug-in, then pass --with ./NAME and map the class to its import path")
	}
}

func (k *keys) suggestClass(d *diag.Diagnostic, name string) {
	similar := k.Classes.Similar(name)
	simpleName := name[strings.LastIndex(name, ".")+1:]
	if i := slices.IndexFunc(similar, func(other string) bool { return strings.HasSuffix(other, "."+simpleName) }); i >= 0 {
		d.Fix("did you mean %q?", similar[i])
	}
	// As in Mine.Builder, for Mine$Builder.
	if dot := strings.LastIndex(name, "."); dot >= 0 && k.Classes.Has(name[:dot]+"$"+simpleName) {
		d.Fix("did you mean %q?", name[:dot]+"$"+simpleName)
	}
	k.suggest(d, name, similar)
}

// reportUnlinked reports an import path that names no plug-in of the kind.
func (k *keys) reportUnlinked(kind, path string, at diag.Span) {
	var linked []string
	for _, c := range k.Catalog.Components {
		if c.Path == path {
			k.log.Errorf(at, "the plug-in %s is of the kind %s, not %s", path, c.Kind, kind)
			return
		} else if c.IsPlugin() {
			linked = append(linked, c.Path)
		}
	}
	k.log.Errorf(at, "no plug-in has the import path %s", path).Fix("pass --with ./ITS-FOLDER, or --with MODULE@VERSION").Suggest(path, linked)
}
