package broker

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"

	"github.com/segmentio/kafka-go/protocol"
)

// The first versions of Metadata that have some feature. The request is coded here, since
// kafka-go's ends before the last two.
const (
	metadataWithOfflineReplicas = 5
	metadataWithEpochs          = 7
	metadataWithOperations      = 8
	// Kafka 2.4 brought the compact encoding. Earlier ones may report a stale leader epoch.
	compactMetadata = 9
	// Kafka 2.8 brought topic ids.
	metadataWithIDs = 10
)

// NoEpoch is a leader epoch that is not known.
const NoEpoch = -1

// Topic is what a broker knows of a topic.
type Topic struct {
	Err      error
	ID       TopicID
	Internal bool
	Leaders  []string // the address of each partition's leader, or ""
	Epochs   []int32  // of each of those, or NoEpoch
}

// TopicID tells a topic from others that had its name. It is zero if the brokers have none.
type TopicID struct {
	Cluster, Topic string
}

// Known reports whether it is not zero.
func (id TopicID) Known() bool { return id.Topic != "" }

// Metadata asks conn about some topics, or about all if topics is nil. With
// create, the broker may create those that do not exist.
func (c *Cluster) Metadata(ctx context.Context, conn *Conn, topics []string, create bool) (map[string]Topic, error) {
	version, err := conn.Version(ctx, protocol.Metadata)
	if err != nil {
		return nil, err
	}
	body := encodeMetadata(version, topics, create && topics != nil)
	answer, err := conn.Exchange(ctx, Request{Key: protocol.Metadata, Version: version, Body: [][]byte{body}})
	if err != nil {
		return nil, err
	}
	addresses, byName, err := decodeMetadata(version, answer)
	if err != nil {
		return nil, fmt.Errorf("bad answer to Metadata: %w", err)
	}
	c.knownBrokers = c.knownBrokers[:0]
	for _, address := range addresses {
		c.knownBrokers = append(c.knownBrokers, address)
	}
	for _, name := range topics {
		if _, ok := byName[name]; !ok {
			byName[name] = Topic{Err: UnknownTopicOrPartition}
		}
	}
	return byName, nil
}

func encodeMetadata(version int16, topics []string, create bool) (w Writer) {
	const noTags = 0
	compact := version >= compactMetadata
	count := len(topics)
	if topics == nil {
		count = -1 // Null asks for all.
	}
	if compact {
		w.Int8(noTags) // of the header
		w = binary.AppendUvarint(w, uint64(count+1))
	} else {
		w.Count(count)
	}
	for _, name := range topics {
		if !compact {
			w.Text(name)
			continue
		}
		if version >= metadataWithIDs {
			w = append(w, make([]byte, topicIDSize)...) // It is asked for by name.
		}
		w = binary.AppendUvarint(w, uint64(len(name)+1))
		w = append(w, name...)
		w.Int8(noTags)
	}
	w.Bool(create)
	if version >= metadataWithOperations {
		w.Bool(false) // what we may do to the cluster
		w.Bool(false) // and to the topics
	}
	if compact {
		w.Int8(noTags)
	}
	return w
}

const topicIDSize = 16

// decodeMetadata returns the address of each broker, and the topics.
func decodeMetadata(version int16, answer []byte) (addresses map[int32]string, byName map[string]Topic, err error) {
	r := &Reader{Rest: answer, compact: version >= compactMetadata}
	r.skipTags() // of the header
	r.Int32()    // throttle time
	addresses = map[int32]string{}
	for range r.Count() {
		node := r.Int32()
		host := r.Text()
		port := r.Int32()
		addresses[node] = Address(host, port)
		r.Text() // rack
		r.skipTags()
	}
	cluster := r.Text()
	r.Int32() // controller

	byName = map[string]Topic{}
	for range r.Count() {
		topic := Topic{Err: r.ErrorCode()}
		name := r.Text()
		if version >= metadataWithIDs {
			topic.ID = decodeTopicID(r, cluster)
		}
		topic.Internal = r.take(1)[0] != 0
		topic.Leaders, topic.Epochs = decodePartitions(r, version, addresses)
		if version >= metadataWithOperations {
			r.Int32() // what we may do to it
		}
		r.skipTags()
		if topic.Err == nil && len(topic.Leaders) == 0 {
			topic.Err = LeaderNotAvailable
		}
		byName[name] = topic
	}
	return addresses, byName, r.Err
}

func decodeTopicID(r *Reader, cluster string) TopicID {
	id := [topicIDSize]byte(r.take(topicIDSize))
	if id == [topicIDSize]byte{} {
		return TopicID{}
	}
	return TopicID{Cluster: cluster, Topic: base64.RawURLEncoding.EncodeToString(id[:])}
}

func skipNodeList(r *Reader) {
	const nodeIDSize = 4
	count := r.Count()
	r.take(count * nodeIDSize)
}

func decodePartitions(r *Reader, version int16, addresses map[int32]string) (leaders []string, epochs []int32) {
	count := r.Count()
	leaders = make([]string, count)
	epochs = make([]int32, count)
	for range count {
		r.Int16() // An error code says no more than the leader does.
		index := int(r.Int32())
		leader := r.Int32()
		epoch := int32(NoEpoch)
		if version >= compactMetadata {
			epoch = r.Int32()
		} else if version >= metadataWithEpochs {
			r.Int32() // an epoch that may be stale
		}
		skipNodeList(r) // replicas
		skipNodeList(r) // those in sync
		if version >= metadataWithOfflineReplicas {
			skipNodeList(r) // those that are offline
		}
		r.skipTags()
		if index >= 0 && index < count {
			leaders[index] = addresses[leader]
			epochs[index] = epoch
		}
	}
	return leaders, epochs
}
