// Package contentencoding defines how a sink compresses its HTTP requests.
package contentencoding

// Encoding is a component of the kind "content-encoding". One goroutine uses it.
type Encoding interface {
	// Name returns the value of the header Content-Encoding.
	Name() string
	// Compress returns data in compressed form, which is valid until the next call.
	Compress(data []byte) ([]byte, error)
}
