package s3a

import (
	"errors"
	"io/fs"
	"net/http"
	"testing"
)

// The key is free when the sink asks, and taken when its upload arrives.
func TestAnUploadThatLosesARace(t *testing.T) {
	for winner, want := range map[string]error{"an earlier request": nil, "another writer": fs.ErrExist} {
		var store *mockStore
		store, _ = start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
			if r.Method != http.MethodPut {
				return 0, ""
			}
			origin := r.Header.Get("X-Amz-Meta-" + originKey)
			if want != nil {
				origin = "theirs"
			}
			store.mu.Lock()
			defer store.mu.Unlock()
			store.objects[r.URL.Path] = object{origin: origin, content: "event"}
			return http.StatusPreconditionFailed, "PreconditionFailed"
		})
		if err := send(t.Context(), openStore(t), "s3a://logs/f"); !errors.Is(err, want) {
			t.Errorf("after %s, the upload gives %v, want %v", winner, err, want)
		}
	}
}
