package broker

import (
	"errors"
	"strconv"
)

// Error is an error code in a broker's answer.
type Error int16

// The codes that call for a particular action.
const (
	NoCode                      Error = 0
	OffsetOutOfRange            Error = 1
	CorruptMessage              Error = 2
	UnknownTopicOrPartition     Error = 3
	LeaderNotAvailable          Error = 5
	RequestTimedOut             Error = 7
	MessageTooLarge             Error = 10
	CoordinatorLoading          Error = 14
	CoordinatorNotAvailable     Error = 15
	NotCoordinator              Error = 16
	InvalidTopic                Error = 17
	RecordListTooLarge          Error = 18
	NotEnoughReplicas           Error = 19
	IllegalGeneration           Error = 22
	UnknownMemberID             Error = 25
	RebalanceInProgress         Error = 27
	TopicAuthorizationFailed    Error = 29
	ClusterAuthorizationFailed  Error = 31
	InvalidTimestamp            Error = 32
	UnsupportedForMessageFormat Error = 43
	OutOfOrderSequenceNumber    Error = 45
	DuplicateSequenceNumber     Error = 46
	InvalidProducerEpoch        Error = 47
	SASLAuthenticationFailed    Error = 58
	UnknownProducerID           Error = 59
	GroupIDNotFound             Error = 69
	MemberIDRequired            Error = 79
	FencedInstanceID            Error = 82
	InvalidRecord               Error = 87
	unsupportedSASLMechanism    Error = 33
	illegalSASLState            Error = 34
)

// CodeOf returns the code that an error wraps, or NoCode if it did not come from a broker.
func CodeOf(err error) Error {
	code, _ := errors.AsType[Error](err)
	return code
}

// names are Kafka's own, which operators can look up, with advice where a
// setting is the likely cause.
var names = map[Error]string{
	-1: "UNKNOWN_SERVER_ERROR (see the broker's log)",
	1:  "OFFSET_OUT_OF_RANGE",
	2:  "CORRUPT_MESSAGE",
	3:  "UNKNOWN_TOPIC_OR_PARTITION",
	5:  "LEADER_NOT_AVAILABLE",
	6:  "NOT_LEADER_OR_FOLLOWER",
	7:  "REQUEST_TIMED_OUT",
	8:  "BROKER_NOT_AVAILABLE",
	9:  "REPLICA_NOT_AVAILABLE",
	10: "MESSAGE_TOO_LARGE (the topic's max.message.bytes is the limit)",
	14: "COORDINATOR_LOAD_IN_PROGRESS",
	15: "COORDINATOR_NOT_AVAILABLE",
	16: "NOT_COORDINATOR",
	17: "INVALID_TOPIC_EXCEPTION",
	18: "RECORD_LIST_TOO_LARGE (the topic's segment.bytes is the limit)",
	19: "NOT_ENOUGH_REPLICAS (fewer are in sync than min.insync.replicas)",
	20: "NOT_ENOUGH_REPLICAS_AFTER_APPEND",
	22: "ILLEGAL_GENERATION",
	23: "INCONSISTENT_GROUP_PROTOCOL (the group's members share no partition.assignment.strategy)",
	24: "INVALID_GROUP_ID",
	25: "UNKNOWN_MEMBER_ID",
	26: "INVALID_SESSION_TIMEOUT (session.timeout.ms is outside the brokers' range)",
	27: "REBALANCE_IN_PROGRESS",
	29: "TOPIC_AUTHORIZATION_FAILED",
	30: "GROUP_AUTHORIZATION_FAILED",
	31: "CLUSTER_AUTHORIZATION_FAILED",
	32: "INVALID_TIMESTAMP (too far from the broker's clock)",
	33: "UNSUPPORTED_SASL_MECHANISM",
	34: "ILLEGAL_SASL_STATE",
	35: "UNSUPPORTED_VERSION",
	38: "INVALID_REPLICATION_FACTOR",
	42: "INVALID_REQUEST",
	43: "UNSUPPORTED_FOR_MESSAGE_FORMAT",
	44: "POLICY_VIOLATION",
	45: "OUT_OF_ORDER_SEQUENCE_NUMBER",
	47: "INVALID_PRODUCER_EPOCH",
	56: "KAFKA_STORAGE_ERROR",
	58: "SASL_AUTHENTICATION_FAILED",
	59: "UNKNOWN_PRODUCER_ID",
	69: "GROUP_ID_NOT_FOUND",
	74: "FENCED_LEADER_EPOCH",
	75: "UNKNOWN_LEADER_EPOCH",
	76: "UNSUPPORTED_COMPRESSION_TYPE",
	78: "OFFSET_NOT_AVAILABLE",
	81: "GROUP_MAX_SIZE_REACHED",
	82: "FENCED_INSTANCE_ID (another member has this group.instance.id)",
	87: "INVALID_RECORD",
}

func (e Error) Error() string {
	if name, ok := names[e]; ok {
		return name
	}
	return "Kafka error " + strconv.Itoa(int(e))
}
