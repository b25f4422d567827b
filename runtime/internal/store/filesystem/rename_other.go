//go:build !linux

package filesystem

// renameNew renames, unless the new name is taken.
func renameNew(from, to string) error { return relink(from, to) }
