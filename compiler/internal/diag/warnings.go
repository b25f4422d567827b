package diag

// Warning is the name of a kind of warning, by which users silence it.
type Warning string

// The warnings. Each has a line in Warnings.
const (
	BadValue            Warning = "bad-value"
	EmptyValue          Warning = "empty-value"
	ExecTail            Warning = "exec-tail"
	HTTPStatus          Warning = "http-status"
	InlineComment       Warning = "inline-comment"
	InvisibleCharacter  Warning = "invisible-character"
	KafkaLoop           Warning = "kafka-loop"
	LiteralSecret       Warning = "literal-secret"
	LostBackslash       Warning = "lost-backslash"
	MissingClass        Warning = "missing-class"
	MissingHeader       Warning = "missing-header"
	NoEffect            Warning = "no-effect"
	OldMeaning          Warning = "old-meaning"
	OwnFiles            Warning = "own-files"
	QuotedValue         Warning = "quoted-value"
	RepeatedKey         Warning = "repeated-key"
	RepeatedRows        Warning = "repeated-rows"
	SamePriority        Warning = "same-priority"
	ShellGlob           Warning = "shell-glob"
	StandIn             Warning = "stand-in"
	StrayLine           Warning = "stray-line"
	TransportPort       Warning = "transport-port"
	TinyFiles           Warning = "tiny-files"
	UnclosedFiles       Warning = "unclosed-files"
	UndeclaredComponent Warning = "undeclared-component"
	UnknownAgent        Warning = "unknown-agent"
	UnknownEscape       Warning = "unknown-escape"
	UnknownKey          Warning = "unknown-key"
	UnmatchedEvents     Warning = "unmatched-events"
	UnresolvedReference Warning = "unresolved-reference"
	UnsupportedKey      Warning = "unsupported-key"
	UnusedChannel       Warning = "unused-channel"
	WeakAcks            Warning = "weak-acks"
)

// Warnings says what each warning is about.
var Warnings = map[Warning]string{
	BadValue:            "A value that Flume cannot read and replaces with false or the default",
	EmptyValue:          "A key with no value, which counts as absent",
	ExecTail:            "An exec source that runs tail, and so loses lines at a restart",
	HTTPStatus:          "An http sink that rolls back or pauses even after a success",
	InlineComment:       "A # after a value, which is part of the value",
	InvisibleCharacter:  "A no-break or zero-width space within a value",
	KafkaLoop:           "Events that may be written to the Kafka topic that they were read from",
	LiteralSecret:       "A password in the file, which will be in the binary",
	LostBackslash:       "A single backslash, which a properties file drops",
	MissingClass:        "A class that a Java class uses, and no jar has",
	MissingHeader:       "A header that something reads and nothing sets",
	NoEffect:            "A setting that another one makes pointless",
	OldMeaning:          "A key that is read as an older Flume read it",
	OwnFiles:            "A source whose files include the agent's own state or output",
	QuotedValue:         "Quotes around a value, which are part of the value",
	RepeatedKey:         "A key that a file sets twice; the last one wins",
	RepeatedRows:        "A SQL query with no index, which sends the same rows at every poll",
	SamePriority:        "Two sinks of a failover group with one priority",
	ShellGlob:           "A pattern for file names that is written as for a shell, and is a regular expression",
	StandIn:             "A component or a format of Flume's that another one replaces",
	StrayLine:           "A line that is neither a setting nor a comment",
	TransportPort:       "An Elasticsearch port that does not speak HTTP",
	TinyFiles:           "Roll settings under which an hdfs sink writes tiny files",
	UnclosedFiles:       "Roll settings under which an hdfs sink never closes a quiet file",
	UndeclaredComponent: "Settings for a name that is not in its list",
	UnknownAgent:        "Settings for an agent that the file does not declare",
	UnknownEscape:       "A % escape that Flume does not know",
	UnknownKey:          "A key that its component does not read",
	UnmatchedEvents:     "A selector that discards the events that it has no mapping for",
	UnresolvedReference: "A ${...} that nothing supplies",
	UnsupportedKey:      "A key of Flume's that flumec does not honour",
	UnusedChannel:       "A channel that no sink empties, or that nothing uses",
	WeakAcks:            "A Kafka producer that waits for too few replicas to keep events safe",
}
