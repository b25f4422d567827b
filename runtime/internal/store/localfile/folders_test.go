//go:build unix

package localfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFolderIsSyncedThoughItsPathLeadsNowhere(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "parent")
	folder := filepath.Join(parent, "out")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	var changed Folders
	changed.Add(folder)
	if err := errors.Join(os.Rename(parent, parent+".away"), os.WriteFile(parent, nil, 0o600)); err != nil {
		t.Fatal(err)
	}

	var synced []string
	defer func(original func(*os.File) error) { Sync = original }(Sync)
	Sync = func(f *os.File) error {
		synced = append(synced, f.Name())
		return nil
	}
	if err := changed.Sync(); err != nil || len(synced) != 1 || synced[0] != folder {
		t.Errorf("Sync = %v, after syncing %q", err, synced)
	}
}
