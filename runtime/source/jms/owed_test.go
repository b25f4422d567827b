package jms

import (
	"slices"
	"testing"

	"github.com/Azure/go-amqp"
)

func TestOnlyMessagesUpToTheMarkAreTaken(t *testing.T) {
	a, b, c, skipped := new(amqp.Message), new(amqp.Message), new(amqp.Message), new(amqp.Message)
	var o owed
	reused := []*amqp.Message{a, b}
	o.add(2, reused)
	reused[0] = c
	o.add(3, reused[:1])
	o.add(1, []*amqp.Message{skipped})

	if got := o.countUpTo(2); got != 3 {
		t.Errorf("%d messages are owed up to mark 2, want 3", got)
	}
	if got := o.takeUpTo(0); len(got) > 0 {
		t.Errorf("took %d messages with nothing safe", len(got))
	}
	if got, want := o.takeUpTo(2), []*amqp.Message{skipped, a, b}; !slices.Equal(got, want) {
		t.Errorf("took %v, want %v", got, want)
	}
	if got, want := o.takeUpTo(3), []*amqp.Message{c}; !slices.Equal(got, want) {
		t.Errorf("then took %v, want %v", got, want)
	}
}
