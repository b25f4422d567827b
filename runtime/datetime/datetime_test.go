package datetime

import (
	"testing"
	"time"
	_ "time/tzdata"
)

// The compiler's tests run whole patterns, and compare them with Java.

func TestUnixDay(t *testing.T) {
	for _, year := range []int{-401, 0, 1, 1900, 1970, 2000, 2023, 2024, maxYear} {
		for month := -1; month <= 14; month++ {
			for _, day := range []int{-1, 1, 29, 400} {
				want := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
				if got := unixDay(year, month, day); got != want {
					t.Errorf("%d-%d-%d: got %d, want %d", year, month, day, got, want)
				}
			}
		}
	}
}

// The walk crosses both changes of the clocks, and visits each day many times.
func TestFromWallUndoesTheZone(t *testing.T) {
	loc, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for at := time.Date(2024, 1, 1, 0, 0, 0, 0, loc); at.Year() == 2024; at = at.Add(20 * time.Minute) {
		_, offset := at.Zone()
		want := at.Unix()
		if at.Add(time.Hour).Hour() == at.Hour() {
			want += 3600
		}
		if got := FromWall(at.Unix()+int64(offset), loc); got != want {
			t.Fatalf("%s: got %d, want %d", at, got, want)
		}
	}
}

func TestAppendInt(t *testing.T) {
	for want, c := range map[string][2]int{"0": {0, 1}, "07": {7, 2}, "123": {123, 2}, "0010": {10, 4}, "-05": {-5, 2}} {
		if got := AppendInt(nil, c[0], c[1]); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkJoda runs what dd/MMM/yyyy:HH:mm:ss compiles to.
func BenchmarkJoda(b *testing.B) {
	for _, id := range []string{"UTC", "Asia/Shanghai", "America/New_York"} {
		loc, err := time.LoadLocation(id)
		if err != nil {
			b.Fatal(err)
		}
		text := []byte("05/Oct/2024:12:07:05")
		b.Run(id, func(b *testing.B) {
			for b.Loop() {
				var s Joda
				s.Start(text)
				s.Number(Day, 2)
				s.Literal("/")
				s.Name(Month)
				s.Literal("/")
				s.Number(Year, 9)
				s.Literal(":")
				s.Number(Hour, 2)
				s.Literal(":")
				s.Number(Minute, 2)
				s.Literal(":")
				s.Number(Second, 2)
				if _, err := s.Millis(loc); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
