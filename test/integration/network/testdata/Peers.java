import com.cloudera.flume.handlers.avro.AvroFlumeOGEvent;
import com.cloudera.flume.handlers.avro.FlumeOGEventAvroServer;
import com.cloudera.flume.handlers.thrift.ThriftFlumeEventServer;
import java.net.InetSocketAddress;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.security.sasl.Sasl;
import org.apache.avro.Protocol;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.ipc.HttpTransceiver;
import org.apache.avro.ipc.generic.GenericRequestor;
import org.apache.avro.ipc.netty.NettyTransceiver;
import org.apache.avro.ipc.specific.SpecificRequestor;
import org.apache.flume.Event;
import org.apache.flume.api.RpcClient;
import org.apache.flume.api.RpcClientFactory;
import org.apache.flume.clients.log4jappender.Log4jAppender;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.source.avro.AvroSourceProtocol;
import org.apache.flume.source.scribe.LogEntry;
import org.apache.flume.source.scribe.Scribe;
import org.apache.flume.thrift.ThriftFlumeEvent;
import org.apache.flume.thrift.ThriftSourceProtocol;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.transport.TSaslClientTransport;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.layered.TFramedTransport;

/** Sends events with the real clients. Each argument is CLIENT=PORT. */
public class Peers {
  static final String HOST = "127.0.0.1";

  public static void main(String[] args) {
    try {
      for (String arg : args) {
        send(arg.split("=")[0], Integer.parseInt(arg.split("=")[1]));
      }
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0); // The clients leave threads behind.
  }

  static void send(String client, int port) throws Exception {
    switch (client) {
      case "sdk" -> sdk(port, "default");
      case "sdk_failover" -> sdk(port, "default_failover");
      case "sdk_thrift" -> sdk(port, "thrift");
      case "generic" -> generic(port);
      case "log4j" -> log4j(port);
      case "log4j2" -> log4j2(port);
      case "scribe" -> scribe(port);
      case "avro_legacy" -> avroLegacy(port);
      case "thrift_legacy" -> thriftLegacy(port);
      case "mutual" -> mutual(port);
      default -> throw new IllegalArgumentException(client);
    }
  }

  static ByteBuffer bytes(String text) {
    return ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8));
  }

  static void sdk(int port, String type) throws Exception {
    Properties settings = new Properties();
    settings.putAll(Map.of("client.type", type, "hosts", "h", "hosts.h", HOST + ":" + port, "batch-size", "20"));
    RpcClient client = RpcClientFactory.getInstance(settings);
    client.append(EventBuilder.withBody("single \u4e2d", StandardCharsets.UTF_8, Map.of("k", "\u00e9", "empty", "")));
    List<Event> events = new ArrayList<>();
    for (int i = 0; i < 48; i++) {
      events.add(EventBuilder.withBody("x".repeat(i * i * 20), StandardCharsets.UTF_8, Map.of("n", "" + i / 3)));
    }
    client.appendBatch(events);
    client.append(EventBuilder.withBody(new byte[0]));
  }

  /** A client whose protocol has another hash, as those in other languages do. */
  static void generic(int port) throws Exception {
    Protocol protocol = Protocol.parse(AvroSourceProtocol.PROTOCOL.toString().replace("Licensed", "Reworded"));
    for (int i = 0; i < 2; i++) {
      GenericRecord event = new GenericData.Record(protocol.getType("org.apache.flume.source.avro.AvroFlumeEvent"));
      event.put("headers", Map.of("connection", "" + i));
      event.put("body", bytes("generic"));
      GenericRecord request = new GenericData.Record(protocol.getMessages().get("append").getRequest());
      request.put("event", event);
      Object status = new GenericRequestor(protocol, new NettyTransceiver(new InetSocketAddress(HOST, port))).request("append", request);
      expect("OK", status);
    }
  }

  static void log4j(int port) {
    Log4jAppender appender = new Log4jAppender(HOST, port);
    appender.setLayout(new org.apache.log4j.PatternLayout("%p %m"));
    appender.activateOptions();
    org.apache.log4j.Logger log = org.apache.log4j.Logger.getLogger("shop");
    log.setAdditivity(false);
    log.addAppender(appender);
    log.warn("low stock");
    log.info(List.of("one", "two"));
    log.removeAppender(appender);
  }

  static void log4j2(int port) {
    var config = ConfigurationBuilderFactory.newConfigurationBuilder();
    config.add(config.newAppender("flume", "Flume").addAttribute("compress", false).addAttribute("ignoreExceptions", false)
        .addComponent(config.newComponent("Agent").addAttribute("host", HOST).addAttribute("port", port))
        .add(config.newLayout("PatternLayout").addAttribute("pattern", "%p %m")));
    config.add(config.newRootLogger("OFF"));
    config.add(config.newLogger("shop", "INFO").add(config.newAppenderRef("flume")));
    Configurator.reconfigure(config.build());
    LoggerContext.getContext(false).getLogger("shop").error("sold out");
  }

  static TTransport open(TTransport transport) throws Exception {
    transport.open();
    return transport;
  }

  static void scribe(int port) throws Exception {
    for (boolean strict : new boolean[] {false, true}) {
      var client = new Scribe.Client(new TBinaryProtocol(open(new TFramedTransport(new TSocket(HOST, port))), false, strict));
      expect("OK", client.Log(List.of(new LogEntry("web", "strict " + strict), new LogEntry(null, "no category"))));
      expect("OK", client.Log(List.of()));
    }
  }

  static void avroLegacy(int port) throws Exception {
    var client = SpecificRequestor.getClient(FlumeOGEventAvroServer.class, new HttpTransceiver(new URL("http", HOST, port, "/")));
    for (String body : List.of("old", "y".repeat(20000))) {
      client.append(new AvroFlumeOGEvent(1700000000000L, com.cloudera.flume.handlers.avro.Priority.WARN, bytes(body), 12345L, "web1",
          new HashMap<>(Map.of("field", bytes("value")))));
    }
  }

  static void thriftLegacy(int port) throws Exception {
    var client = new ThriftFlumeEventServer.Client(new TBinaryProtocol(open(new TSocket(HOST, port))));
    for (String body : List.of("old", "y".repeat(20000))) {
      client.append(new com.cloudera.flume.handlers.thrift.ThriftFlumeEvent(1700000000000L,
          com.cloudera.flume.handlers.thrift.Priority.WARN, bytes(body), 12345L, "web1", Map.of("field", bytes("value"))));
    }
    client.close();
  }

  /** Asks the server to prove itself first, as Cyrus SASL does and Flume does not. */
  static void mutual(int port) throws Exception {
    TTransport transport = new TSaslClientTransport("GSSAPI", null, "collector", "localhost",
        Map.of(Sasl.QOP, "auth", Sasl.SERVER_AUTH, "true"), null, new TSocket(HOST, port));
    expect("OK", new ThriftSourceProtocol.Client(new TCompactProtocol(open(transport))).append(new ThriftFlumeEvent(Map.of(), bytes("mutual"))));
  }

  static void expect(String want, Object got) {
    if (!want.equals(got.toString())) {
      throw new IllegalStateException("the answer is " + got);
    }
  }
}
