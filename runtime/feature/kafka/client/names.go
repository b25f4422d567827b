package client

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

const maxTopicName = 249

// CheckTopic says why Kafka would refuse a topic's name.
func CheckTopic(name string) error {
	illegal := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-'
	}
	if name == "" || name == "." || name == ".." || len(name) > maxTopicName || strings.ContainsFunc(name, illegal) {
		return fmt.Errorf("%.300q is not a topic name, which is 1 to %d ASCII letters, digits, dots, underscores and hyphens", name, maxTopicName)
	}
	return nil
}

// Address returns the host:port of an item in a list of brokers, which may
// begin with a listener's name, as in PLAINTEXT://host:9092.
func Address(item string) (string, error) {
	address := item
	if _, rest, ok := strings.Cut(item, "://"); ok {
		address = rest
	}
	host, port, err := net.SplitHostPort(address)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || host == "" || strings.ContainsAny(host, " \t;\"'") {
		return "", fmt.Errorf("%q is not a broker's address: write host:port, with commas between brokers", item)
	}
	return address, nil
}

// Before reports whether a version of Flume, such as "1.9", is older than
// 1.minor. The empty version is the newest.
func Before(version string, minor int) bool {
	var major, given int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &given)
	return err == nil && major == 1 && given < minor
}
