package kafka

import (
	"encoding/binary"
	"maps"
	"testing"

	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/source"
)

// oneClaim is an output whose channel has one claim.
type oneClaim struct {
	source.Output
	claim     source.Claim
	forgotten map[string]uint64
}

func (*oneClaim) Claiming() bool                   { return true }
func (o *oneClaim) Claims() []source.Claim         { return []source.Claim{o.claim} }
func (o *oneClaim) Forget(below map[string]uint64) { maps.Copy(o.forgotten, below) }

// An old broker has neither ids nor epochs, so only its time gives a replaced record away.
func TestALaterRecordAtAClaimedOffsetEndsTheClaim(t *testing.T) {
	const name = "t/0//g/-1"
	from := consumer.TopicPartition{Topic: "t"}
	for _, c := range []struct {
		offset, time int64
		want         uint64
	}{{12, 1000, 0}, {12, 1001, source.AllOfIt}, {20, 1001, 0}} {
		out := &oneClaim{forgotten: map[string]uint64{}}
		out.claim = source.Claim{Stream: name, From: 10, End: 20, Proof: binary.LittleEndian.AppendUint64(nil, 1000)}
		claims := newClaims(out, "g")
		claims.Begin([]consumer.Start{{TopicPartition: from, Offset: 10, Signed: true}})
		claims.add(from, &records.Record{Offset: c.offset, Time: c.time, LeaderEpoch: -1})
		if got := out.forgotten[name]; got != c.want {
			t.Errorf("offset %d at time %d: forgot below %d, want %d", c.offset, c.time, got, c.want)
		}
		if runs := claims.takeRuns(); len(runs) != 1 || runs[0].Stream != name || runs[0].Saved != 10 {
			t.Errorf("got the runs %+v", runs)
		}
	}
}
