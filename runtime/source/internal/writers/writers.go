// Package writers asks the system whether a file is still open for writing.
package writers

// Answer is what the system knows.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	None           // No process has the file open for writing.
	Some           // At least one has.
)
