import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.*;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.*;
import org.apache.hadoop.hive.metastore.txn.*;
import org.apache.hadoop.hive.metastore.utils.MetaStoreUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's metastore on loopback, which its own main class cannot be bound to. It times transactions out, and compacts nothing. */
public class Metastore {
  public static void main(String[] args) throws Exception {
    Configuration conf = MetastoreConf.newMetastoreConf();
    if (!Files.exists(Paths.get(conf.get("hive.exec.scratchdir")).resolveSibling("db"))) {
      TxnDbUtil.prepDb(conf);
    }
    IHMSHandler handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);
    int port = new URI(conf.get("hive.metastore.uris")).getPort();
    TThreadPoolServer.Args server = new TThreadPoolServer.Args(new TServerSocket(new InetSocketAddress("127.0.0.1", port)));
    if (conf.getBoolean("hive.metastore.sasl.enabled", false)) {
      conf.set("hadoop.security.authentication", "kerberos");
      UserGroupInformation.setConfiguration(conf);
      HadoopThriftAuthBridge.Server sasl = HadoopThriftAuthBridge.getBridge()
          .createServer(conf.get("hive.metastore.kerberos.keytab.file"), conf.get("hive.metastore.kerberos.principal"), "");
      server.transportFactory(sasl.createTransportFactory(MetaStoreUtils.getMetaStoreSaslProperties(conf, false)))
          .processor(sasl.wrapProcessor(new ThriftHiveMetastore.Processor<>(handler)));
    } else {
      server.transportFactory(new TUGIContainingTransport.Factory()).processor(new TUGIBasedProcessor<>(handler));
    }
    new Thread(new TThreadPoolServer(server)::serve).start();
    System.out.println("metastore is up");

    for (TxnStore transactions = TxnUtils.getTxnStore(conf); ; Thread.sleep(1000)) {
      transactions.performTimeOuts();
    }
  }
}
