//go:build unix

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOnlyTheOwnerAndRootMayAsk(t *testing.T) {
	for _, c := range []struct {
		asker, owner int
		want         bool
	}{{7, 7, true}, {0, 7, true}, {8, 7, false}, {7, 0, false}} {
		if got := mayAsk(c.asker, c.owner); got != c.want {
			t.Errorf("user %d asking user %d: %v", c.asker, c.owner, got)
		}
	}
}

// shortDir leaves room for a socket's name, which t.TempDir may not.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "t") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func listen(t *testing.T, name string, parents ...string) *Listener {
	t.Helper()
	l, err := listenIn(parents, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func TestASocketIsFoundAndIsItsUsersAlone(t *testing.T) {
	name := fmt.Sprintf("%060x", rand.Uint64())
	l := listen(t, name, parents()...)
	if all, _ := List(); !slices.Contains(all, l.address) {
		t.Fatalf("%v is not among %v", l.address, all)
	}
	info, err := os.Stat(l.address.folder)
	if err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	conn, err := Dial(l.address)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(conn.Close(), l.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(l.address.folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
}

func TestAParentThatWillNotDoIsPassedOver(t *testing.T) {
	taken, good := shortDir(t), shortDir(t)
	tooLong := good + "/" + strings.Repeat("x", 100)
	if err := errors.Join(os.Mkdir(tooLong, 0o700), os.Mkdir(taken+"/flumec@a", 0o777)); err != nil {
		t.Fatal(err)
	}
	l := listen(t, "a", good+"/missing", taken, tooLong, good)
	if l.address.folder != good+"/flumec@a" || len(listIn(tooLong)) > 0 {
		t.Errorf("it listens in %s, and has left %v", l.address.folder, listIn(tooLong))
	}
}

func TestWhatAKillLeavesIsRemoved(t *testing.T) {
	dir := shortDir(t)
	alive, killed := listen(t, "alive", dir), listen(t, "killed", dir)
	past := time.Now().Add(-2 * lockTime)
	err := errors.Join(killed.file.Close(), killed.lock.Close(),
		os.Chtimes(alive.address.folder, past, past), os.Chtimes(killed.address.folder, past, past))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Dial(killed.address); !errors.Is(err, ErrGone) {
		t.Errorf("to dial it gives %v", err)
	}
	next := listen(t, "next", dir)
	if got := listIn(dir); !slices.Equal(got, []Address{alive.address, next.address}) {
		t.Errorf("there are %v", got)
	}
}
