package gobuild

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// A cached binary is deleted once it has not been asked for in cacheLife, or
	// cacheSize others have been asked for since.
	cacheLife = 14 * 24 * time.Hour
	cacheSize = 20
	// One that was asked for within startTime may be about to be started.
	startTime = time.Minute
)

// codeSettings are the variables of go env that change the code for a target.
var codeSettings = []string{"GOVERSION", "GOEXPERIMENT", "GOFIPS140", "GOAMD64", "GOARM64", "GOARM", "GO386"}

// hash identifies the module's files, together with a text that says how they are built.
func (m *Module) hash(how string) []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, how)
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		fmt.Fprintf(hash, "%q %d\n%s", name, len(m.Files[name]), m.Files[name])
	}
	return hash.Sum(nil)
}

// Cached returns the path of a binary for this machine, and builds it if need be.
func (m *Module) Cached(ctx context.Context) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for built agents: %w", err)
	}
	target := runtime.GOOS + "/" + runtime.GOARCH
	dir := filepath.Join(base, "flumec")
	stem := fmt.Sprintf("agent-%x-", m.hash(target)[:12])
	defer prune(dir)

	// A fix in Go's own library must reach the agent, so the name tells which Go built it.
	toolchain, err := goTool{dir: os.TempDir()}.command(ctx, append([]string{"env"}, codeSettings...)...).Output()
	sum := sha256.Sum256(toolchain)
	binary := filepath.Join(dir, fmt.Sprintf("%s%x%s", stem, sum[:4], executableSuffix()))
	if err != nil {
		// With no Go that works, an agent that was built before is better than none.
		for _, info := range latestFirst(dir) {
			if strings.HasPrefix(info.Name(), stem) && filepath.Ext(info.Name()) == executableSuffix() {
				binary = filepath.Join(dir, info.Name())
				break
			}
		}
	}
	if now := time.Now(); os.Chtimes(binary, now, now) == nil {
		return binary, nil
	}

	// A binary holds any password that its file did.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	partial := fmt.Sprintf("%s.%d", binary, os.Getpid())
	if err := m.Build(ctx, partial, Options{Target: target}); err != nil {
		return "", err
	}
	return binary, os.Rename(partial, binary)
}

func executableSuffix() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}

// latestFirst lists the cache by the time of last use.
func latestFirst(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir) // There may be no cache yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// prune does its best: what stays only takes up space.
func prune(dir string) {
	for rank, info := range latestFirst(dir) {
		age := time.Since(info.ModTime())
		if age > cacheLife || rank >= cacheSize && age > startTime {
			_ = os.Remove(filepath.Join(dir, info.Name()))
		}
	}
}
