// Command hostjar compiles the Java side of an agent into the jar that is kept in the
// repository, so that building flumec needs no Java. Run it from the repository's root.
//
// With -check it only lints the source, and fails if the jar is not made from it.
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	sourceDir = "runtime/feature/java/host"
	jarPath   = "runtime/feature/java/internal/jvm/host.jar"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if the jar is out of date")
	flag.Parse()
	if err := run(*check); err != nil {
		log.Fatal(err)
	}
}

func run(check bool) error {
	jar, err := build()
	if err != nil {
		return err
	}
	if !check {
		return os.WriteFile(jarPath, jar, 0o666)
	}
	kept, err := os.ReadFile(jarPath)
	if err != nil {
		return err
	}
	// Another javac writes other bytes, so then only the source's hash can be compared.
	keptComment, newComment := commentOf(kept), commentOf(jar)
	keptHash, _, _ := strings.Cut(keptComment, " ")
	newHash, _, _ := strings.Cut(newComment, " ")
	if keptHash != newHash || keptComment == newComment && !bytes.Equal(kept, jar) {
		return errors.New(jarPath + " is out of date; run `make host`")
	}
	return nil
}

func commentOf(jar []byte) string {
	reader, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return ""
	}
	return reader.Comment
}

func sourceHash(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	hash := sha256.New()
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return "", err
		}
		// Git may check the files out with CRLF.
		fmt.Fprintf(hash, "%s %q\n", entry.Name(), bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func output(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return strings.TrimSpace(string(text)), nil
}

// build returns a jar whose comment has the source's hash and the version of javac.
func build() ([]byte, error) {
	classes, err := os.MkdirTemp("", "hostjar-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(classes) //nolint:errcheck // It is a temporary folder.

	flume, err := output("test/servers/jars", "flume")
	if err != nil {
		return nil, err
	}
	sources, _ := filepath.Glob(sourceDir + "/*.java") // The pattern is sound.
	// The lints that are off concern Flume's jars, and a javac that finds Java 8 old.
	args := []string{"--release", "8", "-Xlint:all,-path,-options", "-Werror", "-proc:none", "-cp", flume + "/*", "-d", classes}
	if _, err := output("javac", append(args, sources...)...); err != nil {
		return nil, err
	}
	properties, err := os.ReadFile(sourceDir + "/log4j.properties")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(classes, "log4j.properties"), properties, 0o666); err != nil {
		return nil, err
	}

	version, err := output("javac", "--version")
	if err != nil {
		return nil, err
	}
	hash, err := sourceHash(sourceDir)
	if err != nil {
		return nil, err
	}
	return pack(os.DirFS(classes), hash+" "+version)
}

// pack leaves out times and modes, so that the same files give the same jar.
func pack(files fs.FS, comment string) ([]byte, error) {
	var jar bytes.Buffer
	writer := zip.NewWriter(&jar)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		file, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		return err
	})
	err = errors.Join(err, writer.SetComment(comment), writer.Close())
	return jar.Bytes(), err
}
