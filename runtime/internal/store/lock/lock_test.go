package lock

import (
	"errors"
	"io"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestInheritOutlastsOnlyAHolderThatIsEnding(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	synctest.Test(t, func(t *testing.T) {
		release := func(held io.Closer, err error) {
			if err == nil {
				err = held.Close()
			}
			if err != nil {
				t.Error(err)
			}
		}
		old, err := File(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Inherit(File, path); !errors.Is(err, ErrHeld) {
			t.Fatalf("beside a holder that stays, got %v", err)
		}
		time.AfterFunc(100*time.Millisecond, func() { release(old, nil) })
		release(Inherit(File, path))
	})
}
