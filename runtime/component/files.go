package component

import "os"

// FileOwner is a source that keeps state in local files, or a sink that writes its
// events to them. The agent keeps sources that read files away from both.
type FileOwner interface {
	// OwnsFile reports whether the component writes, or has written, the file at an
	// absolute path with no symbolic links. Any goroutine may call it, also before Open.
	OwnsFile(path string, properties Properties) bool
}

// SameFolder reports whether two paths lead to one folder, by whatever links and mounts.
func SameFolder(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
