package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/reference"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// ComponentList returns a table of the stock types, by kind.
func ComponentList() (string, error) {
	catalog, err := stockCatalog()
	if err != nil {
		return "", err
	}
	return reference.List(catalog), nil
}

// ComponentText describes the stock types that have a name, with all their keys.
func ComponentText(name string) (string, error) {
	catalog, err := stockCatalog()
	if err != nil {
		return "", err
	}
	var found []*spec.Component
	names := map[string]bool{}
	for _, c := range catalog.Components {
		if c.Matches(name) || strings.EqualFold(c.PackageName, name) {
			found = append(found, c)
		}
		names[c.Name()] = true
	}
	if len(found) == 0 {
		if nearest, ok := diag.Nearest(name, slices.Sorted(maps.Keys(names))); ok {
			return "", fmt.Errorf("there is no type %q; did you mean %q?", name, nearest)
		}
		return "", fmt.Errorf("there is no type %q; `flumec components` lists them", name)
	}
	return reference.Text(found)
}

// ReferenceMarkdown returns the manual's page on every stock type and warning.
func ReferenceMarkdown() (string, error) {
	catalog, err := stockCatalog()
	if err != nil {
		return "", err
	}
	return reference.Markdown(catalog)
}
