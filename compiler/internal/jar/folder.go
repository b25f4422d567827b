package jar

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

// packageName matches a folder that may hold a package.
var packageName = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// packFolder makes a jar of the classes that Java would find in a folder of its class path.
// Other files are left out, since a folder such as conf also holds keytabs and passwords.
// The jar has no times in it, so that a build can be repeated.
func packFolder(dir string) ([]byte, error) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, listErr error) error {
		switch {
		case listErr != nil || name == ".":
			return nil //nolint:nilerr // Java too passes over a folder that it cannot list.
		case entry.IsDir() && !packageName.MatchString(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".class":
			return nil
		}
		return packClass(archive, folder, name)
	})
	if err != nil {
		return nil, err
	}
	err = archive.Close()
	return jar.Bytes(), err
}

func packClass(archive *zip.Writer, folder fs.FS, name string) error {
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return err
	}
	// A file outside its package's folder is no class to Java. One that is damaged is
	// packed, so that whatever names it gets the reason.
	class, err := parseClass(data)
	if err == nil && strings.ReplaceAll(class.Name, ".", "/")+".class" != name {
		return nil
	}
	file, err := archive.Create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return err
}
