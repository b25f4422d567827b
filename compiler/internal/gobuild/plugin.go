package gobuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// Plugin is a folder of a user's Go module that has components.
type Plugin struct {
	Dir        string
	ImportPath string // of Dir

	root string // the module's folder
	mod  *modfile.File
}

// LoadPlugin finds a plug-in: a folder, or MODULE@VERSION, which the go command downloads.
func LoadPlugin(ctx context.Context, source string) (*Plugin, error) {
	dir := source
	if info, err := os.Stat(source); err != nil {
		path, version, remote := strings.Cut(source, "@")
		if !remote || module.CheckPath(path) != nil {
			return nil, fmt.Errorf("%w; a plug-in is a folder, or MODULE@VERSION", err)
		}
		if dir, err = download(ctx, path, version); err != nil {
			return nil, err
		}
	} else if !info.IsDir() {
		return nil, errors.New("a plug-in is a folder, not a file")
	}

	p := &Plugin{Dir: dir}
	var err error
	if p.root, p.ImportPath, p.mod, err = findModule(dir); err != nil {
		return nil, err
	}
	if p.mod == nil {
		return nil, errors.New("it has no go.mod; `flumec init` makes a plug-in's module")
	}
	for _, r := range p.mod.Replace {
		if r.Old.Path != flumecModule {
			return nil, fmt.Errorf("its go.mod replaces %s, and Go honours that only in the main module; pass that folder with --with too, and drop the replace", r.Old.Path)
		}
	}
	return p, nil
}

// findModule returns the module that holds dir, or nil, and dir's import path.
func findModule(dir string) (root, importPath string, mod *modfile.File, err error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", "", nil, err
	}
	for root, within := dir, ""; ; root, within, absolute = filepath.Join(root, ".."), "/"+filepath.Base(absolute)+within, filepath.Dir(absolute) {
		name := filepath.Join(root, "go.mod")
		text, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			if filepath.Dir(absolute) == absolute {
				return "", "", nil, nil
			}
			continue
		} else if err != nil {
			return "", "", nil, err
		}
		if mod, err = modfile.Parse(name, text, nil); err != nil {
			return "", "", nil, err
		} else if mod.Module == nil {
			return "", "", nil, fmt.Errorf("%s names no module", name)
		}
		return root, mod.Module.Mod.Path + within, mod, module.CheckImportPath(mod.Module.Mod.Path + within)
	}
}

func download(ctx context.Context, path, version string) (dir string, err error) {
	empty, err := os.MkdirTemp("", "flumec-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.Remove(empty)) }()
	cmd := goTool{dir: empty}.command(ctx, "mod", "download", "-json", path+"@"+version)
	output, err := cmd.Output()
	var result struct{ Dir, Error string }
	switch malformed := json.Unmarshal(output, &result); {
	case result.Error != "":
		return "", errors.New(result.Error)
	case err != nil || malformed != nil:
		return "", fmt.Errorf("go mod download: %w", errors.Join(err, malformed))
	}
	return result.Dir, nil
}

func (p *Plugin) modulePath() string { return p.mod.Module.Mod.Path }
