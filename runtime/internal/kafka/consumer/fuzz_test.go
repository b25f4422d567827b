package consumer

import (
	"slices"
	"testing"
)

// FuzzGroupMessages reads what other members of a group may have sent.
func FuzzGroupMessages(f *testing.F) {
	f.Add(encodeSubscription([]string{"web", "app"}, []byte("data")))
	f.Add(encodeAssignment([]TopicPartition{{"web", 0}, {"web", 2}, {"app", 1}}, nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if topics, err := decodeSubscription(data); err == nil {
			if again, err := decodeSubscription(encodeSubscription(topics, nil)); err != nil || !slices.Equal(again, topics) {
				t.Errorf("%q came back as %q, %v", topics, again, err)
			}
		}
		if partitions, userData, err := decodeAssignment(data); err == nil {
			if again, _, err := decodeAssignment(encodeAssignment(partitions, userData)); err != nil || len(again) != len(partitions) {
				t.Errorf("%v came back as %v, %v", partitions, again, err)
			}
		}
	})
}
