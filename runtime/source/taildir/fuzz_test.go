package taildir

import "testing"

func FuzzPositionFile(f *testing.F) {
	f.Add([]byte(`[{"inode":1,"pos":20,"file":"/a"},{"inode":2,"pos":-1}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		places, _ := parsePlaces(data) // What precedes damage is used too.
		for _, p := range places {
			if p.Pos < 0 || p.File == "" {
				t.Errorf("got %+v", p)
			}
		}
	})
}
