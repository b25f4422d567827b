package flumeng

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLibraryPathHasEachPluginsNativeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("FLUME_HOME", home)
	t.Setenv("FLUME_JAVA_LIBRARY_PATH", "first")
	native := filepath.Join(home, "plugins.d", "with", "native")
	for _, folder := range []string{native, filepath.Join(home, "plugins.d", "without", "lib")} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	got := filepath.SplitList(LibraryPath("", ""))
	if want := []string{"first", native}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
