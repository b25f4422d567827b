// Package flumec carries the source that the compiler builds agents from, so an
// installed flumec needs only a Go toolchain and never meets the wrong runtime.
// The compiler's API is in package compiler.
package flumec

import "embed"

// Version is the release of flumec.
const Version = "0.2.0"

// Source holds go.mod, go.sum, the runtime and the templates.
//
//go:embed go.mod go.sum runtime templates
var Source embed.FS
