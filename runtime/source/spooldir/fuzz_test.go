package spooldir

import "testing"

func FuzzTracker(f *testing.F) {
	f.Add(tracker{file: "/spool/a.log", offset: 300, extra: []byte("{}")}.encode())
	f.Add(tracker{file: "/spool/a.log", offset: -1}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := parseTracker(data); err == nil {
			if again, err := parseTracker(got.encode()); err != nil || got.offset < 0 || again.offset != got.offset || again.file != got.file {
				t.Errorf("%+v came back as %+v, %v", got, again, err)
			}
		}
	})
}
