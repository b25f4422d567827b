package resolve

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// synonyms are the names that Flume's components give to one thing.
var synonyms = [][]string{
	{"bind", "host", "hostname"},
	{"charset", "charset.default", "inputCharset", "encoding"},
}

// meant returns the key that name is most likely a slip for: one that differs
// in case or punctuation, by a prefix, or by a few letters. A key of one
// interceptor is never a slip for that of another.
func (k *keys) meant(name string) (asked, bool) {
	if !k.afford(len(k.asked)) {
		return asked{}, false
	}
	_, prefix := k.ownerOf(name)
	name = name[len(prefix):]
	endsWith := func(long, short string) bool {
		for i := range len(long) {
			if long[i] == '.' && diag.Fold(long[i:]) == diag.Fold(short) {
				return true
			}
		}
		return false
	}
	last := name[strings.LastIndex(name, ".")+1:]
	names := make([]string, len(k.asked))
	for i, a := range k.asked {
		if rest, ok := strings.CutPrefix(a.name, prefix); ok {
			names[i] = rest
		}
	}
	nearest, near := diag.Nearest(name, names)
	for _, alike := range []func(string) bool{
		func(other string) bool { return diag.Fold(other) == diag.Fold(name) },
		func(other string) bool { return endsWith(other, name) },
		func(other string) bool {
			return slices.ContainsFunc(synonyms, func(same []string) bool { return slices.Contains(same, name) && slices.Contains(same, other) })
		},
		func(other string) bool { return near && other == nearest },
		func(other string) bool { return last != "type" && endsWith(name, other) },
		func(other string) bool { return last != "type" && len(last) > 4 && endsWith(other, last) },
	} {
		if i := slices.IndexFunc(names, func(other string) bool { return other != "" && alike(other) }); i >= 0 {
			return k.asked[i], true
		}
	}
	return asked{}, false
}

// dormant finds a component that was not chosen, and that would read the key.
func (k *keys) dormant(name string) (choice, *spec.Component) {
	for _, c := range k.choices {
		for _, other := range k.Catalog.OfKind(c.kind) {
			if config, err := other.Config(); err == nil && reads(config, c.prefix, name) {
				return c, other
			}
		}
	}
	return choice{}, nil
}

func reads(s *spec.Struct, prefix, name string) bool {
	return slices.ContainsFunc(s.Fields, func(f *spec.Field) bool {
		if f.Type == spec.Inline {
			return reads(f.Struct, prefix+f.KeyPrefix(), name)
		}
		return slices.ContainsFunc(f.Keys, func(key string) bool {
			start, open := strings.CutSuffix(prefix+key, "*")
			return name == start || open && strings.HasPrefix(name, start)
		})
	})
}

// ruled returns the key of a directive that name differs from only in case or punctuation.
func (k *keys) ruled(name string) (key string, rule spec.Rule) {
	for _, p := range k.parts {
		for _, rule := range p.Spec.Rules {
			if i := slices.IndexFunc(rule.Keys, func(key string) bool { return diag.Fold(p.prefix+key) == diag.Fold(name) }); i >= 0 {
				return p.prefix + rule.Keys[i], rule
			}
		}
	}
	return "", spec.Rule{}
}

// sibling returns the one other type of the owner's kind that reads a key, or nil.
func (k *keys) sibling(prefix, name string) (found *spec.Component) {
	i := slices.IndexFunc(k.parts, func(p part) bool { return p.prefix == prefix && p.Name != "" })
	if i < 0 || !k.afford(len(k.Catalog.Components)) {
		return nil
	}
	for _, other := range k.Catalog.OfKind(k.parts[i].Spec.Kind) {
		if config, err := other.Config(); err != nil || other == k.parts[i].Spec || !reads(config, prefix, name) {
			continue
		}
		if found != nil {
			return nil
		}
		found = other
	}
	return found
}

// emptier returns the key that says that another is to be empty, such as
// hdfs.emptyInUseSuffix, if there is one.
func (k *keys) emptier(name string) (key string, ok bool) {
	last := strings.LastIndex(name, ".") + 1
	i := slices.IndexFunc(k.asked, func(a asked) bool { return strings.EqualFold(a.name, name[:last]+"empty"+name[last:]) })
	if i < 0 {
		return "", false
	}
	return k.asked[i].name, true
}
