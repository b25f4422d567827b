// Package gzip is gzip for HTTP requests.
package gzip

import (
	"bytes"

	"github.com/klauspost/compress/gzip"

	"github.com/flumec/flumec/runtime/feature/contentencoding"
)

// Config describes requests that are compressed with gzip.
//
//flumec:component content-encoding gzip
type Config struct{}

type encoding struct {
	writer *gzip.Writer
	packed bytes.Buffer
}

// New returns the encoding.
func New(Config) contentencoding.Encoding { return &encoding{writer: gzip.NewWriter(nil)} }

func (e *encoding) Name() string { return "gzip" }

func (e *encoding) Compress(data []byte) ([]byte, error) {
	e.packed.Reset()
	e.writer.Reset(&e.packed)
	if _, err := e.writer.Write(data); err != nil {
		return nil, err
	}
	err := e.writer.Close()
	return e.packed.Bytes(), err
}
