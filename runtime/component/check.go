package component

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// For an agent's --check, a component is opened and closed again, and no event
// moves. These two interfaces let it do more, or less.

// Prober is a component that can test its server.
type Prober interface {
	// Probe follows Open. It connects and logs in, and sends and takes no event.
	Probe(ctx context.Context) error
}

// Checker is a component whose Open or Close would change stored state.
type Checker interface {
	// Check takes the place of both. It tests what they would need.
	Check(ctx context.Context, env *Env) error
}

// CheckWritable fails unless files can be made in dir, or dir itself can be
// made. It leaves nothing behind.
func CheckWritable(dir string) error {
	existing := dir
	for _, err := os.Stat(existing); errors.Is(err, fs.ErrNotExist) && filepath.Dir(existing) != existing; _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	f, err := os.CreateTemp(existing, ".flumec-check-")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in %s: %w", dir, cause.Err)
	} else if err != nil {
		return err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
