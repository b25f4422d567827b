package gobuild

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// A cached binary that has not been asked for in this long is deleted.
const cacheLife = 14 * 24 * time.Hour

// Cached returns the path of a binary for this machine, and builds it if need be.
func (m *Module) Cached(ctx context.Context) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for built agents: %w", err)
	}
	target := runtime.GOOS + "/" + runtime.GOARCH
	hash := sha256.New()
	fmt.Fprintln(hash, target)
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		fmt.Fprintf(hash, "%q %d\n%s", name, len(m.Files[name]), m.Files[name])
	}
	dir := filepath.Join(base, "flumec")
	binary := filepath.Join(dir, fmt.Sprintf("agent-%x", hash.Sum(nil)[:12]))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if now := time.Now(); os.Chtimes(binary, now, now) == nil {
		return binary, nil
	}

	// A binary holds any password that its file did.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	prune(dir)
	partial := fmt.Sprintf("%s.%d", binary, os.Getpid())
	if err := m.Build(ctx, partial, Options{Target: target}); err != nil {
		return "", err
	}
	return binary, os.Rename(partial, binary)
}

// prune does its best: what stays only takes up space.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
