import java.io.File;
import java.util.Set;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.security.*;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager;

/** Artemis, for the script jms. */
public class Artemis {
  public static void main(String[] args) throws Exception {
    ConfigurationImpl config = new ConfigurationImpl();
    config.setBrokerInstance(new File(args[0]));
    config.setJournalType(JournalType.NIO).setJMXManagementEnabled(false).setMaxDiskUsage(-1);
    config.addAcceptorConfiguration("core", "tcp://127.0.0.1:" + args[1]);
    config.addAcceptorConfiguration("amqp", "tcp://127.0.0.1:" + args[2] + "?protocols=AMQP");
    config.addAcceptorConfiguration("amqps", "tcp://127.0.0.1:" + args[3] + "?protocols=AMQP;sslEnabled=true;keyStorePath="
        + System.getProperty("javax.net.ssl.keyStore") + ";keyStorePassword=" + System.getProperty("javax.net.ssl.keyStorePassword"));
    new EmbeddedActiveMQ().setConfiguration(config).setSecurityManager(new ActiveMQSecurityManager() {
      public boolean validateUser(String user, String password) {
        return "flume".equals(user) && "throwaway".equals(password);
      }

      public boolean validateUserAndRole(String user, String password, Set<Role> roles, CheckType type) {
        return validateUser(user, password);
      }
    }).start();
    System.out.println("broker started");
    Thread.currentThread().join();
  }
}
