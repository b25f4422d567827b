package local

import (
	"errors"
	"os"
)

// Listener is never made on Windows.
type Listener struct{}

// Listen is not supported.
func Listen(string) (*Listener, error) { return nil, errors.ErrUnsupported }

// Accept is not supported.
func (*Listener) Accept() (*os.File, error) { return nil, errors.ErrUnsupported }

// Close does nothing.
func (*Listener) Close() error { return nil }

// Dial is not supported.
func Dial(Address) (*os.File, error) { return nil, errors.ErrUnsupported }

// List is not supported.
func List() ([]Address, error) { return nil, errors.ErrUnsupported }
