// Package zookeeper finds Kafka's brokers, and the offsets of old consumers, in
// ZooKeeper. It only reads.
package zookeeper

// Config describes the ZooKeeper of a cluster older than Kafka 4.
//
//flumec:component kafka-zookeeper zookeeper
type Config struct {
	// The servers as host:port with commas between them, then any chroot path.
	Connect string `key:"zookeeperConnect"`
}
