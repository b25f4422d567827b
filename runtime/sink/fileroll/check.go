package fileroll

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
)

// Check implements component.Checker. It does not make the folder.
func (r *roller) Check(context.Context, *component.Env) error {
	return component.CheckWritable(r.config.Directory)
}
