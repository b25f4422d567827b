package spec

import "strings"

// Stock is a type that ships with Flume.
type Stock struct {
	Kind  string
	Names []string
	// Refusal says why flumec will never have it, and what to use instead.
	Refusal string
}

// FindStock returns the type of Flume's that has a name. It is how a type that
// the catalog lacks is told from a typo.
func FindStock(kind, name string) (Stock, bool) {
	for _, s := range AllStock {
		if s.Kind == kind && matches(s.Names, name) {
			return s, true
		}
	}
	return Stock{}, false
}

// stock describes a type by its alias, if any, and its classes under org.apache.flume.
func stock(kind, names string) Stock {
	s := Stock{Kind: kind, Names: strings.Fields(names)}
	for i, name := range s.Names {
		if strings.Contains(name, ".") {
			s.Names[i] = "org.apache.flume." + name
		}
	}
	return s
}

// Class returns the name of its Java class.
func (s Stock) Class() string { return s.Names[len(s.Names)-1] }

func (s Stock) refused(why string) Stock {
	s.Refusal = why
	return s
}

// AllStock lists the sources, channels, sinks, interceptors and formats of Flume 1.6 to 1.11.
var AllStock = []Stock{
	stock(Source, "avro source.AvroSource"),
	stock(Source, "exec source.ExecSource"),
	stock(Source, "http source.http.HTTPSource"),
	stock(Source, "jms source.jms.JMSSource"),
	stock(Source, "multiport_syslogtcp source.MultiportSyslogTCPSource"),
	stock(Source, "netcat source.NetcatSource"),
	stock(Source, "netcatudp source.NetcatUdpSource"),
	stock(Source, "seq source.SequenceGeneratorSource"),
	stock(Source, "spooldir source.SpoolDirectorySource"),
	stock(Source, "syslogtcp source.SyslogTcpSource"),
	stock(Source, "syslogudp source.SyslogUDPSource"),
	stock(Source, "TAILDIR source.taildir.TaildirSource"),
	stock(Source, "thrift source.ThriftSource"),
	stock(Source, "source.StressSource"),
	stock(Source, "source.avroLegacy.AvroLegacySource"),
	stock(Source, "source.kafka.KafkaSource"),
	stock(Source, "source.scribe.ScribeSource"),
	stock(Source, "source.thriftLegacy.ThriftLegacySource"),
	stock(Source, "source.twitter.TwitterSource").refused(
		"it reads a stream that Twitter has retired; poll today's API with a program of your own behind an exec or http source"),

	stock(Channel, "file channel.file.FileChannel"),
	stock(Channel, "jdbc channel.jdbc.JdbcChannel"),
	stock(Channel, "memory channel.MemoryChannel"),
	stock(Channel, "spillablememory channel.SpillableMemoryChannel"),
	stock(Channel, "channel.PseudoTxnMemoryChannel"),
	stock(Channel, "channel.kafka.KafkaChannel"),

	stock(Sink, "asynchbase sink.hbase.AsyncHBaseSink"),
	stock(Sink, "avro sink.AvroSink"),
	stock(Sink, "elasticsearch sink.elasticsearch.ElasticSearchSink"),
	stock(Sink, "file_roll sink.RollingFileSink"),
	stock(Sink, "hbase sink.hbase.HBaseSink"),
	stock(Sink, "hbase2 sink.hbase2.HBase2Sink"),
	stock(Sink, "hdfs sink.hdfs.HDFSEventSink"),
	stock(Sink, "hive sink.hive.HiveSink"),
	stock(Sink, "http sink.http.HttpSink"),
	stock(Sink, "irc sink.irc.IRCSink"),
	stock(Sink, "logger sink.LoggerSink"),
	stock(Sink, "morphline_solr sink.solr.morphline.MorphlineSolrSink"),
	stock(Sink, "null sink.NullSink"),
	stock(Sink, "thrift sink.ThriftSink"),
	stock(Sink, "sink.kafka.KafkaSink"),
	stock(Sink, "sink.solr.morphline.MorphlineSink"),
	stock(Sink, "sink.kite.DatasetSink").refused(
		"the Kite SDK is abandoned, and Flume 1.11 no longer ships this sink; write Avro files with the hdfs sink"),
	stock(Sink, "sink.kudu.KuduSink").refused(
		"Kudu has no client for Go; send the events to Kafka or HDFS, and load Kudu from there with Impala or Spark"),

	stock(Interceptor, "host interceptor.HostInterceptor$Builder"),
	stock(Interceptor, "regex_extractor interceptor.RegexExtractorInterceptor$Builder"),
	stock(Interceptor, "regex_filter interceptor.RegexFilteringInterceptor$Builder"),
	stock(Interceptor, "remove_header interceptor.RemoveHeaderInterceptor$Builder"),
	stock(Interceptor, "search_replace interceptor.SearchAndReplaceInterceptor$Builder"),
	stock(Interceptor, "static interceptor.StaticInterceptor$Builder"),
	stock(Interceptor, "timestamp interceptor.TimestampInterceptor$Builder"),
	stock(Interceptor, "sink.solr.morphline.MorphlineInterceptor$Builder"),
	stock(Interceptor, "sink.solr.morphline.UUIDInterceptor$Builder"),

	stock("serializer", "avro_event serialization.FlumeEventAvroEventSerializer$Builder"),
	stock("serializer", "header_and_text serialization.HeaderAndBodyTextEventSerializer$Builder"),
	stock("serializer", "text serialization.BodyTextEventSerializer$Builder"),
	stock("serializer", "sink.hdfs.AvroEventSerializer$Builder"),
	stock("deserializer", "avro serialization.AvroEventDeserializer$Builder"),
	stock("deserializer", "line serialization.LineDeserializer$Builder"),
	stock("deserializer", "sink.solr.morphline.BlobDeserializer$Builder"),

	stock(ConfigFilter, "env configfilter.EnvironmentVariableConfigFilter"),
	stock(ConfigFilter, "external configfilter.ExternalProcessConfigFilter"),
	stock(ConfigFilter, "hadoop configfilter.HadoopCredentialStoreConfigFilter"),
}
