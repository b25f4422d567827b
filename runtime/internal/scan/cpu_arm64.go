//go:build !purego

package scan

// hasVectors is true, since Go runs on no arm64 processor that lacks NEON.
func hasVectors() bool { return true }
