package hostfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/late"
	"github.com/flumec/flumec/runtime/value/properties"
)

var (
	opening         = regexp.MustCompile(`\$\$?\{|\$KERBEROS_(PRINCIPAL|KEYTAB)\b`)
	filterReference = regexp.MustCompile(`^([^\[\]]+)\[(?:'([\w-]+)'|"([\w-]+)"|([\w-]+))\]$`)
)

// expansion substitutes the references in one value, to the text that a compiled one would give.
type expansion struct {
	file  *File
	given component.Properties
	// keysOnly leaves all but the references to other keys as they are written.
	keysOnly bool

	stack            []string // the keys being expanded
	references, size int
}

func (f *File) expand(key, value string, given component.Properties) (string, error) {
	x := expansion{file: f, given: given, stack: []string{key}}
	return x.expand(value, 0)
}

func (f *File) expandKeys(key, value string) (string, error) {
	x := expansion{file: f, keysOnly: true, stack: []string{key}}
	return x.expand(value, 0)
}

func (x *expansion) expand(s string, depth int) (string, error) {
	var text strings.Builder
	x.size += len(s)
	for {
		if depth > properties.MaxDepth || x.references > properties.MaxReferences || x.size > properties.MaxExpanded {
			return "", fmt.Errorf("this value is past a limit: references nested %d deep, %d references, or %d MB",
				properties.MaxDepth, properties.MaxReferences, properties.MaxExpanded>>20)
		}
		at := opening.FindStringIndex(s)
		if at == nil {
			return text.String() + s, nil
		}
		x.references++
		found := s[at[0]:at[1]]
		text.WriteString(s[:at[0]])
		s = s[at[1]:]

		var value string
		var err error
		switch end := properties.Closing(s); {
		case !strings.HasSuffix(found, "{"): // Cloudera Manager's placeholders
			value, err = x.lookUp(late.Env(found[1:]), found)
		case found == "$${" || end < 0:
			value = "${"
		default:
			value, err = x.reference(s[:end], depth+1)
			s = s[end+1:]
		}
		if err != nil {
			return "", err
		}
		text.WriteString(value)
	}
}

func (x *expansion) lookUp(source late.Expr, written string) (string, error) {
	if x.keysOnly {
		return written, nil
	}
	return source(x.given)
}

// reference resolves the text between ${ and }.
func (x *expansion) reference(body string, depth int) (string, error) {
	written := "${" + body + "}"
	if m := filterReference.FindStringSubmatch(body); m != nil && x.file.filters[m[1]] != nil {
		return x.lookUp(late.From(x.file.filters[m[1]], m[2]+m[3]+m[4]), written)
	}
	name, fallback, hasFallback := properties.CutFallback(body)
	name, err := x.expand(name, depth)
	if err != nil {
		return "", err
	}
	prefix, rest, isPrefixed := strings.Cut(name, ":")
	if isPrefixed {
		name = rest
	} else {
		prefix = ""
	}
	other, isKey := x.file.entries[name]
	isKey = isKey && (!isPrefixed || !slices.Contains(x.stack, name))

	source := late.Bare(name)
	isBare := false
	switch strings.ToLower(prefix) {
	case "env":
		source = late.Env(name)
	case "sys":
		source = late.Sys(name)
	case "date", "java":
		if !x.keysOnly {
			return "", errors.New(written + " must be compiled; " + rebuild)
		}
	default:
		isBare = true
	}

	// Whatever the prefix, Flume next tries a key of that name, and then the fallback.
	if !isBare || !isKey {
		value, err := x.lookUp(source, written)
		switch {
		case err == nil:
			return value, nil
		case !isKey && hasFallback:
			return x.expand(fallback, depth)
		case !isKey && isBare:
			return written, nil // As in Flume, what nothing supplies stays as it is.
		case !isKey:
			return "", err
		}
	}
	if slices.Contains(x.stack, name) {
		return "", fmt.Errorf("%s refers to itself", name)
	}
	x.stack = append(x.stack, name)
	defer func() { x.stack = x.stack[:len(x.stack)-1] }()
	return x.expand(other.value, depth)
}
