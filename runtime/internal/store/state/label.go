// Package state finds the folders in which components keep what must outlive the
// process, and moves them when an edit has changed their agent.
//
// A root holds the folders of one agent's components:
//
//	ROOT/flumec-sinks/NAME/owner.json
//	ROOT/flumec-sources/NAME/...
//	ROOT/flumec-channels/NAME/...
//
// It is either a file channel's data folder, or a folder of the agent's own in a base
// that agents share, such as $HOME/.flumec. A running agent holds the lock of each of
// its roots. The label in owner.json says whom a component's folder serves. Version 1
// of the layout has no labels, so only its names tell.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

const (
	labelName    = "owner.json"
	labelVersion = 2
)

// Label describes a component well enough to know it again after an edit. Places
// are hashed, since a URL may hold a secret.
type Label struct {
	Version int    `json:"version"`
	Agent   string `json:"agent"`
	// Setup is a hash of all the agent's components and their places.
	Setup string `json:"setup"`
	// Program is the agent's binary, for people who wonder whose folder this is.
	Program string `json:"program,omitempty"`

	Kind component.Kind `json:"kind"`
	Name string         `json:"name"`
	// Type is that of a sink, whose own files no other type can read.
	Type string `json:"type,omitempty"`
	// Sole is set if the agent has no other component of this kind.
	Sole bool `json:"sole,omitempty"`

	// Destination stands for all the places to which the component's events go. It is
	// empty if one of them is unknown.
	Destination string `json:"destination,omitempty"`
	// Origins stand for the position files, spool folders and ports of the sources
	// whose events the component handles.
	Origins []string `json:"origins,omitempty"`
}

func (l Label) sharesDestination(other Label) bool {
	return l.Destination != "" && l.Destination == other.Destination
}

func (l Label) sharesOrigin(other Label) bool {
	return slices.ContainsFunc(l.Origins, func(origin string) bool { return slices.Contains(other.Origins, origin) })
}

// readLabel returns the label of a folder, or nil if it has none or a damaged one.
func readLabel(dir string) (*Label, error) {
	path := filepath.Join(dir, labelName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var label Label
	if damage := json.Unmarshal(data, &label); damage != nil {
		return nil, nil //nolint:nilerr // The folder is then judged by its name.
	}
	if label.Version > labelVersion {
		return nil, fmt.Errorf("%s: format version %d, which only a newer flumec reads", path, label.Version)
	}
	return &label, nil
}

// Make makes a component's folder if need be, and gives it the label.
func Make(dir string, label Label) error {
	label.Version = labelVersion
	data, err := json.Marshal(label)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, labelName)
	present, _ := os.ReadFile(path) // One that cannot be read is written anew.
	if slices.Equal(present, data) {
		return nil
	}
	if err := disk.MkdirAll(disk.OS{}, dir); err != nil {
		return err
	}
	return disk.WriteFile(disk.OS{}, path, data)
}
