// Package late reads the values that an agent learns only when it starts: from
// the environment, from -D properties and from config filters. One binary then
// serves many hosts, and holds no secret.
package late

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// Expr yields text, or says why it cannot. What it yields is never scanned for
// more references.
type Expr func(component.Properties) (string, error)

// Filter looks up keys for ${filter['key']}.
type Filter interface {
	// Lookup returns the value of key, or why there is none.
	Lookup(key string) (string, error)
}

// Text yields text itself.
func Text(text string) Expr {
	return func(component.Properties) (string, error) { return text, nil }
}

// Env yields an environment variable, which may be empty but must be set.
func Env(name string) Expr {
	return func(component.Properties) (string, error) {
		if value, ok := os.LookupEnv(name); ok {
			return value, nil
		}
		return "", fmt.Errorf("environment variable %s is not set", name)
	}
}

// Bare yields an environment variable for ${NAME}, which Flume does only when it
// is started with the switch of its older releases.
func Bare(name string) Expr {
	const resolver = "org.apache.flume.node.EnvVarResolverProperties"
	return func(p component.Properties) (string, error) {
		if p["propertiesImplementation"] != resolver {
			return "", fmt.Errorf("nothing supplies ${%s}: write ${env:%[1]s}, or pass -DpropertiesImplementation=%s", name, resolver)
		}
		return Env(name)(p)
	}
}

// Sys yields a -D property, or one of the few that Java always has.
func Sys(name string) Expr {
	return func(p component.Properties) (string, error) {
		if value, ok := p[name]; ok {
			return value, nil
		}
		switch name {
		case "user.home":
			return p.Home()
		case "user.dir":
			return os.Getwd()
		case "user.name":
			return Env("USER").Or(Env("LOGNAME")).Or(Env("USERNAME"))(p)
		case "java.io.tmpdir":
			return os.TempDir(), nil
		case "file.separator":
			return string(os.PathSeparator), nil
		}
		return "", fmt.Errorf("property %s is not set: pass -D%[1]s=VALUE as an argument or in JAVA_OPTS", name)
	}
}

// From yields what a config filter has for key.
func From(f Filter, key string) Expr {
	return func(component.Properties) (string, error) { return f.Lookup(key) }
}

// Choose yields the value of the key that name yields. If there is no such key, it
// yields what fallback does, which may be nil.
func Choose(name Expr, keys map[string]Expr, fallback Expr) Expr {
	return func(p component.Properties) (string, error) {
		key, err := name(p)
		switch {
		case err == nil && keys[key] != nil:
			return keys[key](p)
		case fallback != nil:
			return fallback(p)
		case err != nil:
			return "", err
		}
		return "", fmt.Errorf("the name in its reference is none of the keys %s", strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
	}
}

// Date yields the time of the start.
func Date(format func(dst []byte, t time.Time) []byte) Expr {
	return func(component.Properties) (string, error) { return string(format(nil, time.Now())), nil }
}

// Or yields what e does, or else what fallback does.
func (e Expr) Or(fallback Expr) Expr {
	return func(p component.Properties) (string, error) {
		if text, err := e(p); err == nil {
			return text, nil
		}
		return fallback(p)
	}
}

// Join yields its parts, one after another.
func Join(parts ...Expr) Expr {
	return func(p component.Properties) (string, error) {
		var text strings.Builder
		for _, part := range parts {
			piece, err := part(p)
			if err != nil {
				return "", err
			}
			text.WriteString(piece)
		}
		return text.String(), nil
	}
}

// Path yields what e does as an absolute path, unless that is empty.
func Path(e Expr) Expr {
	return func(p component.Properties) (string, error) {
		text, err := e(p)
		if err != nil || text == "" {
			return text, err
		}
		return filepath.Abs(text)
	}
}
