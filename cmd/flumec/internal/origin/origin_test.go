package origin

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flumec/flumec/compiler"
)

func TestWatchTakesOnlySettledEditsAndReportsAnOutageOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reads := []string{"a", "half", "whole", "whole", "whole", "", "", "whole", "", "a", "a"}
		read := func(context.Context) (compiler.File, error) {
			if len(reads) == 0 {
				cancel()
				return compiler.File{}, ctx.Err()
			}
			text := reads[0]
			if reads = reads[1:]; text == "" {
				return compiler.File{}, errors.New("gone")
			}
			return compiler.File{Data: []byte(text)}, nil
		}
		var got []string
		Set{Origins: []Origin{read}, Interval: time.Minute}.Watch(ctx, []compiler.File{{Data: []byte("a")}},
			func(files []compiler.File) { got = append(got, string(files[0].Data)) },
			func(err error) { got = append(got, err.Error()) })
		if want := []string{"whole", "gone", "gone", "a"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
