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

// Check implements component.Checker. It cannot use Open, which would finish the files
// in the journal, perhaps under a running agent.
func (s *hdfsSink) Check(ctx context.Context, env *component.Env) (err error) {
	naming, err := newNaming(&s.config, env.Log)
	if err != nil {
		return err
	}
	// A file system that wants a state folder gets a temporary one.
	var stateDir string
	makeStateDir := func() (_ string, err error) {
		stateDir, err = os.MkdirTemp("", "flumec-check")
		return stateDir, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stateDir)) }()

	files, err := s.config.FileSystem.Open(sink.Env{Env: env, StateDir: makeStateDir}, naming.root, s.callTimeout())
	if err != nil {
		return err
	}
	defer files.Close()

	folder := naming.root.Path
	if !s.config.Path.IsConstant() {
		folder = folder[:strings.LastIndexByte(folder, '/')+1] // An escape completes the last name.
	}
	folder, err = files.Resolve(path.Clean(folder))
	if err != nil {
		return err
	}
	return files.Probe(ctx, folder)
}
