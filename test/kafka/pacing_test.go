package kafka

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/flumec/flumec/runtime/agenttest"
)

// How long the rests are is tested in the consumer's package, on a simulated clock.
func TestTheBrokerGathersATrickleAndAnswersAtOnceAfterIt(t *testing.T) {
	eachReader(t, 1, func(t *testing.T, c *cluster, read func(*destination) *run) {
		var gathering, ordinary atomic.Int64
		c.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
			if r.(*kmsg.FetchRequest).MinBytes > 1 {
				gathering.Add(1)
			} else {
				ordinary.Add(1)
			}
			return nil, nil, false
		})
		to := new(destination)
		r := read(to)
		agenttest.Eventually(t, "some fetches", func() bool { return ordinary.Load() > 2 })
		if gathering.Load() > 0 {
			t.Error("the first record would have had to wait")
		}

		sent := 0
		agenttest.Eventually(t, "fetches that gather", func() bool {
			c.send(0, sent, sent+1)
			sent++
			return gathering.Load() > 2
		})
		// The batch is far from full.
		to.waitFor(t, sent)
		before := ordinary.Load()
		agenttest.Eventually(t, "ordinary fetches again", func() bool { return ordinary.Load() > before+2 })
		r.finish(c, to, sent)
		same(t, to.got(), ids(0, sent))
	})
}
