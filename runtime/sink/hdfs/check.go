package hdfs

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

// Check implements component.Checker. Open would finish the files in the journal.
func (w *writer) Check(ctx context.Context, env *component.Env) (err error) {
	if err := w.bindEscapes(env.Log); err != nil {
		return err
	}
	var scratch string
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	files, err := w.config.FileSystem.Open(sink.Env{Env: env, StateDir: func() (_ string, err error) {
		scratch, err = os.MkdirTemp("", "flumec-check")
		return scratch, err
	}}, w.root, w.timeout())
	if err != nil {
		return err
	}
	defer files.Close()

	folder := w.root.Path
	if !w.config.Path.IsConstant() {
		folder = folder[:strings.LastIndexByte(folder, '/')+1] // An escape completes the last name.
	}
	if folder, err = files.Resolve(path.Clean(folder)); err != nil {
		return err
	}
	return files.Probe(ctx, folder)
}
