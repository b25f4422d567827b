package source

import "github.com/flumec/flumec/runtime/regex"

// FilePattern chooses files by folder and base name.
type FilePattern struct {
	Dir  string        // literal text, without the final slash unless it is the root
	Name regex.Matcher // matches a whole base name
	Text string        // the pattern of Name, for messages
}
