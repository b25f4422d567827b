package inuse

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

// FuzzJournal wants the entries of any journal to survive its being written afresh.
func FuzzJournal(f *testing.F) {
	f.Add("run 1\nopen 1 \"a.tmp\" \"me\" \"a.\" 7 \".gz\" \"\"\nlocal 1 \"h\" \"\" 0\nid 1 9\nmark 1 2 3\nsum 1 2 3\nsynced 1 2 3\nnumber 1 8\n")
	f.Add("open 2 \"b\" \"\" \"\" 0 \"\" \"\"\ndone 2\nmark 2 1")
	replay := func(text string) (entries map[int64]*Entry, damage error) {
		j := &Journal{entries: map[int64]*Entry{}}
		for line := range strings.Lines(text) {
			damage = errors.Join(damage, j.replay(line))
		}
		return j.entries, damage
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := replay(text) // Damaged lines are passed over.
		var fresh []byte
		for _, e := range entries {
			fresh = e.appendAll(fresh)
		}
		again, err := replay(string(fresh))
		if err != nil || !reflect.DeepEqual(entries, again) {
			t.Errorf("%q does not give the same entries: %v", fresh, err)
		}
	})
}
