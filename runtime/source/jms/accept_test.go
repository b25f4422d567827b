package jms

import (
	"math"
	"slices"
	"testing"

	"github.com/Azure/go-amqp"
)

// Another version of the library may keep the id elsewhere.
func TestDeliveryIDIsWithinReach(t *testing.T) {
	if deliveryField.Index == nil || deliveryID(&amqp.Message{}) != 0 {
		t.Error("amqp.Message has no deliveryID")
	}
}

func TestSpansHoldOnlyWhatWasPut(t *testing.T) {
	const end = math.MaxUint32
	got := appendSpans(appendSpans(nil, 1, []uint32{end - 4, end - 3}), 2, []uint32{end - 2, end, 0, 1, 2})
	want := []span{{1, end - 4, end - 3}, {2, end - 2, end - 2}, {2, end, end}, {2, 0, 2}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
