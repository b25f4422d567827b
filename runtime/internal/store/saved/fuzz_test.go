package saved

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// FuzzDamage overwrites part of a file. What is then read must be events that were saved,
// in their order, and any loss must be reported.
func FuzzDamage(f *testing.F) {
	f.Add(uint16(0), []byte{}, uint8(0))
	f.Add(uint16(70), []byte("damage"), uint8(3))
	bodies := []string{"a", "b", "c", "d"}
	store := Store{FS: disk.OS{}, Dir: f.TempDir()}
	w := Writer{store: store}
	for _, body := range bodies {
		w.Add([]event.Event{{Body: []byte(body)}})
	}
	whole := w.buffer

	f.Fuzz(func(t *testing.T, at uint16, damage []byte, cut uint8) {
		data := slices.Clone(whole)
		copy(data[int(at)%len(data):], damage)
		data = data[:max(len(data)-int(cut), 0)]
		file := File{Path: filepath.Join(store.Dir, "file"), Events: len(bodies)}
		if err := os.WriteFile(file.Path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		batch, err := store.Read(file)
		if err != nil && bytes.Equal(data, whole) {
			t.Fatal(err)
		}
		if batch == nil {
			return // It seems to be of a later version, and is kept.
		}
		var got []string
		for _, e := range batch.Events {
			if !slices.Contains(bodies, string(e.Body)) {
				t.Fatalf("%q was never saved", e.Body)
			}
			got = append(got, string(e.Body))
		}
		if !slices.IsSorted(got) || slices.Equal(got, bodies) == errors.Is(err, ErrDamaged) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
