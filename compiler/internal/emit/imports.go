package emit

import (
	"bytes"
	"slices"
)

// groupImports puts the standard library's imports first and apart, as goimports
// does. The source is formatted, and jennifer has sorted its imports in one block.
func groupImports(source []byte) []byte {
	const opening, closing = "\nimport (\n", ")\n"
	before, rest, hasBlock := bytes.Cut(source, []byte(opening))
	if !hasBlock {
		return source
	}
	block, after, _ := bytes.Cut(rest, []byte(closing))

	var standard, others []byte
	for line := range bytes.Lines(block) {
		_, importPath, _ := bytes.Cut(line, []byte(`"`))
		host, _, _ := bytes.Cut(importPath, []byte("/"))
		if bytes.Contains(host, []byte(".")) {
			others = append(others, line...)
		} else {
			standard = append(standard, line...)
		}
	}
	if standard != nil && others != nil {
		standard = append(standard, '\n')
	}
	return slices.Concat(before, []byte(opening), standard, others, []byte(closing), after)
}
