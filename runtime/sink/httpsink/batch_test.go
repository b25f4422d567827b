package httpsink

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	gzipencoding "github.com/flumec/flumec/runtime/feature/contentencoding/gzip"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/json"
	"github.com/flumec/flumec/runtime/serializer/text"
)

// table is a server that takes a request whole or not at all.
type table struct {
	url      string
	requests atomic.Int64

	mu     sync.Mutex
	stored []string // the requests that it took
	header http.Header
}

// newTable returns a server that answers a request with the status that judge gives it.
func newTable(t *testing.T, judge func(w http.ResponseWriter, request string) int) *table {
	s := &table{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body io.Reader = r.Body
		if r.Header.Get("Content-Encoding") == "gzip" {
			body, _ = gzip.NewReader(body)
		}
		request, _ := io.ReadAll(body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests.Add(1)
		status := judge(w, string(request))
		if status == http.StatusOK {
			s.stored = append(s.stored, string(request))
			s.header = r.Header
		}
		http.Error(w, "a reason", status)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *table) taken() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.stored)
}

func (s *table) rows() []string { return strings.Fields(strings.Join(s.taken(), "")) }

func (s *table) config() Config {
	c := defaults(s.url)
	c.BatchSize, c.BatchBytes = 100, 1<<20
	return c
}

// refusing answers with a status if a request has the word "bad".
func refusing(status int) func(http.ResponseWriter, string) int {
	return func(_ http.ResponseWriter, request string) int {
		if strings.Contains(request, "bad") {
			return status
		}
		return http.StatusOK
	}
}

func numbered(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprint("line", i))
	}
	return lines
}

func run(t *testing.T, c Config, lines ...string) *agenttest.Flow {
	f := (&agenttest.Flow{Sink: New(c)}).Start(t)
	f.Put(agenttest.Lines(lines...)...)
	return f
}

func wantOutcome(t *testing.T, f *agenttest.Flow, s *table, rows []string, setAside int) {
	t.Helper()
	f.Drained()
	got := s.rows()
	if n := f.Metric("k1", "EventSetAsideCount"); !slices.Equal(got, rows) || n != int64(setAside) {
		t.Errorf("the server has %v and %d are set aside, want %v and %d", got, n, rows, setAside)
	}
}

func TestABatchIsOneRequest(t *testing.T) {
	s := newTable(t, refusing(400))
	c := s.config()
	c.Serializer, c.Compression = json.New(json.Config{}), gzipencoding.New(gzipencoding.Config{})
	c.Headers = []Header{{"authorization", "Bearer t\n"}, {"Content-Type", "application/x-ndjson"}}
	run(t, c, "a", "").Drained()
	if got, want := s.taken(), `{"headers":{},"body":"a"}`+"\n"+`{"headers":{},"body":""}`+"\n"; len(got) != 1 || got[0] != want {
		t.Errorf("the requests are %q", got)
	}
	if s.header.Get("Authorization") != "Bearer t" || s.header.Get("Content-Type") != "application/x-ndjson" {
		t.Errorf("the headers are %v", s.header)
	}
}

func TestRequestsKeepToTheirBytes(t *testing.T) {
	s := newTable(t, refusing(400))
	c := s.config()
	c.BatchBytes = 100
	large := strings.Repeat("x", 300)
	lines := slices.Insert(numbered(200), 50, large)
	wantOutcome(t, run(t, c, lines...), s, lines, 0)
	for _, request := range s.taken() {
		if len(request) > c.BatchBytes && request != large+"\n" {
			t.Errorf("a request has %d bytes", len(request))
		}
	}
	if n := len(s.taken()); n > 40 {
		t.Errorf("it took %d requests", n)
	}
}

func TestARequestThatIsTooLargeIsSplit(t *testing.T) {
	s := newTable(t, func(_ http.ResponseWriter, request string) int {
		if len(request) > 100 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusOK
	})
	lines := numbered(300)
	wantOutcome(t, run(t, s.config(), append(lines, strings.Repeat("x", 101))...), s, lines, 1)
}

func TestOnlyTheEventsAtFaultAreSetAside(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, badPercent := range []int{1, 5, 50, 90} {
		s := newTable(t, refusing(400))
		lines := numbered(250)
		var good []string
		for i := range lines {
			if i == 0 || i == len(lines)-1 || random.IntN(100) < badPercent {
				lines[i] += "bad"
			} else {
				good = append(good, lines[i])
			}
		}
		wantOutcome(t, run(t, s.config(), lines...), s, good, len(lines)-len(good))
	}
}

func TestBadEventsThatFillBatchesBlockNothing(t *testing.T) {
	s := newTable(t, refusing(400))
	c := s.config()
	c.BatchSize = 2
	f := run(t, c, "bad", "bad", "bad", "bad4", "bad5", "bad6", "bad7")
	f.WaitLog("answered 400")
	f.Put(agenttest.Lines("good")...)
	wantOutcome(t, f, s, []string{"good"}, 7)
}

func TestAFailureThatAllShareIsAnOutage(t *testing.T) {
	for _, status := range []int{302, 400, 401, 403, 404, 413, 500, 503} {
		// The server recovers at some point of a search, or after it.
		for _, failures := range []int64{2, 6, 16} {
			if status != 400 && failures > 2 {
				continue
			}
			var seen int64
			s := newTable(t, func(http.ResponseWriter, string) int {
				seen++
				if seen <= failures {
					return status
				}
				return http.StatusOK
			})
			lines := numbered(6)
			f := run(t, s.config(), lines...)
			f.Drained()
			got := slices.Sorted(slices.Values(s.rows()))
			if n := f.Metric("k1", "EventSetAsideCount"); !slices.Equal(got, lines) || n != 0 {
				t.Errorf("after %d times %d, the server has %v and %d are set aside", failures, status, got, n)
			}
		}
	}
}

func TestAnOutageRepeatsNoEarlierRequest(t *testing.T) {
	seen := 0
	s := newTable(t, func(http.ResponseWriter, string) int {
		seen++
		if seen == 3 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	c := s.config()
	c.BatchSize = 10
	wantOutcome(t, run(t, c, numbered(50)...), s, numbered(50), 0)
}

func TestRulesApplyToBatches(t *testing.T) {
	s := newTable(t, refusing(404))
	c := s.config()
	c.Rollback = []Rule{{"4XX", false}}
	wantOutcome(t, run(t, c, "a", "bad", "b"), s, []string{"a", "b"}, 1)

	s = newTable(t, refusing(500))
	c = s.config()
	c.MaxRetries = new(1)
	wantOutcome(t, run(t, c, "bad", "a", "b"), s, []string{"a", "b"}, 1)

	s = newTable(t, refusing(400))
	c = s.config()
	c.Rollback = []Rule{{"400", true}}
	f := run(t, c, "a", "bad")
	f.WaitLog("answered 400")
	f.Abort()
	if rows := s.rows(); len(rows) > 0 {
		t.Errorf("the batch was to be sent again whole, but the server has %v", rows)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s := newTable(t, func(w http.ResponseWriter, _ string) int {
		w.Header().Set("Retry-After", "600")
		return http.StatusTooManyRequests
	})
	f := run(t, s.config(), "a", "b")
	agenttest.Eventually(t, "three tries", func() bool { return f.Metric("k1", "EventDrainAttemptCount") >= 6 })
	f.Abort()
	if n := s.requests.Load(); n != 1 {
		t.Errorf("there were %d requests", n)
	}
}

// panicking is a serializer that panics at the end of a request that has the word "bad".
type panicking struct{ serializer.Encoder }

func (p panicking) NewEncoder() serializer.Encoder { return p }

func (p panicking) Flush(dst []byte) []byte {
	if strings.Contains(string(dst), "bad") {
		panic("a bug")
	}
	return dst
}

func TestAPanicLosesAndRepeatsNothing(t *testing.T) {
	s := newTable(t, refusing(400))
	c := s.config()
	c.BatchSize, c.Serializer = 2, panicking{text.New(text.Config{AppendNewline: true}).NewEncoder()}
	wantOutcome(t, run(t, c, "a", "b", "c", "bad", "d"), s, []string{"a", "b", "c", "d"}, 1)
}
