import java.util.*;
import org.apache.activemq.broker.*;
import org.apache.activemq.security.*;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/** ActiveMQ Classic, for the script jms. */
public class Activemq {
  public static void main(String[] args) throws Exception {
    BrokerService broker = new BrokerService();
    broker.setUseJmx(false);
    broker.setDataDirectory(args[0]);
    SimpleAuthenticationPlugin login = new SimpleAuthenticationPlugin();
    login.setUserPasswords(Map.of("flume", "throwaway"));
    login.setUserGroups(Map.of("flume", Set.of()));
    broker.setPlugins(new BrokerPlugin[] {login});
    // Otherwise it syncs for each acknowledgement, which would make the tests take minutes.
    ((KahaDBPersistenceAdapter) broker.getPersistenceAdapter()).setJournalDiskSyncStrategy("never");
    broker.addConnector("tcp://127.0.0.1:" + args[1]);
    broker.addConnector("amqp://127.0.0.1:" + args[2]);
    broker.addConnector("amqp+ssl://127.0.0.1:" + args[3]);
    broker.start();
    System.out.println("broker started");
    broker.waitUntilStopped();
  }
}
