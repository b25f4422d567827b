package compiler

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/flumec/flumec/compiler/internal/jar"
	"github.com/flumec/flumec/internal/fakejar"
)

func TestAFolderSuppliesItsLooseClasses(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, data := range map[string][]byte{
		"conf/com/mine/A.class":     fakejar.Class("com.mine.A"),
		"conf/old/com/mine/B.class": fakejar.Class("com.mine.B"),
		"conf/flume.keytab":         []byte("secret"),
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(fakejar.Write("conf/in.jar", "com.mine.InJar"), fakejar.Write("lib/api.jar", fakejar.FlumeAPI)); err != nil {
		t.Fatal(err)
	}

	for path, want := range map[string]struct{ loose, inJar bool }{"conf": {true, true}, "conf/*": {false, true}, "conf/*.class": {true, false}} {
		jars, err := FindJars([]string{path}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if jars.Has("com.mine.A") != want.loose || jars.Has("com.mine.InJar") != want.inJar || jars.Has("old.com.mine.B") {
			t.Errorf("%s does not supply just %+v", path, want)
		}
	}

	// lib has no loose class, and so adds only its jar.
	jars, err := FindJars([]string{"conf/*.class", "lib"}, nil)
	if err != nil || !jars.Has("com.mine.A") {
		t.Fatal(err)
	}
	carried, err := jar.ReadAll(jars.classes.Needed(nil))
	if err != nil || len(carried) != 2 {
		t.Fatalf("it carries %d jars, %v", len(carried), err)
	}
	packed, err := zip.NewReader(bytes.NewReader(carried[0]), int64(len(carried[0])))
	if err != nil || len(packed.File) != 1 || packed.File[0].Name != "com/mine/A.class" {
		t.Errorf("the folder became %v, %v", packed, err)
	}
}
