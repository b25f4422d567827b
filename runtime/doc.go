// Package runtime has no code. Its folders are all that an agent can be built from,
// and an agent links only those that its file names.
//
// What every component uses:
//
//	event, component
//
// The contracts, each with its stock components beneath it:
//
//	source, channel, sink, interceptor, selector, processor,
//	serializer, deserializer, handler, configfilter
//
// The types that a field of a Config may have:
//
//	charset, datetime, escape, regex
//
// For other Go programs:
//
//	client      sends events to an agent
//	embedded    an agent inside a program
//	agenttest   runs one component in a test
//
// What generated code calls:
//
//	agent       runs the components; with hostfile, monitor, trial and logpipe
//	value       what the compiler leaves for the start: late values, zones, morphlines,
//	            and the reading of files that it shares with configurable agents
//	feature     linked only on request: codecs, TLS, Java, the options of RPC and of Kafka
//
// Plumbing, under internal:
//
//	budget      shares time, cores, descriptors and buffers
//	hadoop      HDFS and Hadoop's configuration
//	kafka       the Kafka client
//	net         listeners, RPC clients and the agent's own socket
//	scan        the vector kernels
//	security    Kerberos, key stores and TLS settings
//	stage       the contract of interceptors that need whole batches
//	store       all that is kept on disk
//	wire        encodings: Avro, Thrift, protocol buffers and JSON
//
// Imports run one way: components use contracts and plumbing, and neither of those
// knows the agent. TestImportRules in package compiler enforces the rules.
package runtime
