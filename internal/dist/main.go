// Command dist writes the archives of a release, and their checksums. Run it at the top of
// the repository, with targets such as linux/amd64 as arguments. Each Linux target also
// gets a full archive, which builds agents with no Go and no network.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec"
)

func main() {
	log.SetFlags(0)
	folder := flag.String("o", "dist", "the `folder` to write")
	flag.Parse()
	if err := writeAll(*folder, flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

// release is one archive. The template of the README reads its fields.
type release struct {
	Version, OS, Arch string
	Full              bool
}

func (r release) name() string {
	name := fmt.Sprintf("flumec-%s-%s-%s", r.Version, r.OS, r.Arch)
	if r.Full {
		name += "-full"
	}
	return name
}

// Program returns the name of flumec's file.
func (r release) Program() string {
	if r.OS == "windows" {
		return "flumec.exe"
	}
	return "flumec"
}

func writeAll(folder string, targets []string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	libraries, err := downloadLibraries()
	if err != nil {
		return err
	}
	common, err := manual()
	if err != nil {
		return err
	}
	if err := addNotices(common, libraries); err != nil {
		return err
	}

	for _, target := range targets {
		system, arch, ok := strings.Cut(target, "/")
		if !ok {
			return fmt.Errorf("a target is a system and an architecture, such as linux/arm64, not %q", target)
		}
		r := release{Version: flumec.Version, OS: system, Arch: arch}
		if err := writeTarget(folder, r, maps.Clone(common), libraries); err != nil {
			return err
		}
	}
	return writeChecksums(folder)
}

func writeTarget(folder string, r release, files contents, libraries []module) error {
	if err := addProgram(files, r); err != nil {
		return err
	}
	if err := writeRelease(folder, r, files); err != nil {
		return err
	}
	if r.OS != "linux" {
		return nil
	}

	r.Full = true
	if err := addGo(files, r); err != nil {
		return err
	}
	if err := addProxy(files, libraries); err != nil {
		return err
	}
	return writeRelease(folder, r, files)
}

func writeRelease(folder string, r release, files contents) error {
	if err := addReadme(files, r); err != nil {
		return err
	}
	return files.writeArchive(filepath.Join(folder, r.name()+".tar.gz"), r.name())
}

func addProgram(files contents, r release) error {
	dir, err := os.MkdirTemp("", "flumec-dist-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // It is a temporary folder.
	path := filepath.Join(dir, r.Program())
	env := []string{"CGO_ENABLED=0", "GOOS=" + r.OS, "GOARCH=" + r.Arch}
	if _, err := runGo(env, "build", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/flumec"); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	files[r.Program()] = entry{data: data, executable: true}
	return err
}

func writeChecksums(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "flumec-"+flumec.Version+"-") || !strings.HasSuffix(e.Name(), ".tar.gz") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(folder, e.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), e.Name())
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// runGo returns the standard output of the go command.
func runGo(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), env...), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
