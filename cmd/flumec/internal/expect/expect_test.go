package expect

import "testing"

func TestCompareCountsTheEventsThatDiffer(t *testing.T) {
	const got = "event 1: aba\n  channel c\nevent 2: b\n"
	for want, differ := range map[string]int{
		got: 0,
		"event 1: a<any>a\n\tchannel <any>\nevent 2: <any>b<any>": 0,
		"event 1: ab<any>ba\n  channel c\nevent 2: b\n":           1,
		"event 1: <any>\nevent 2: b\n":                            1,
		"event 1: aba\n  channel c\n":                             1,
		got + "event 3: c\n":                                      1,
		"":                                                        2,
	} {
		if found := Compare(want, got); len(found) != differ {
			t.Errorf("%q: %d differ, want %d", want, len(found), differ)
		}
	}
}
