import java.util.*;
import jakarta.jms.*;

/** Usage: Send FACTORY URL KIND:NAME:WHAT... where WHAT is a count of texts, "types" or "subscribe". It uses the broker's own client. */
public class Send {
  public static void main(String[] args) throws Exception {
    var jndi = new javax.naming.InitialContext(new Hashtable<>(Map.of("java.naming.factory.initial", args[0], "java.naming.provider.url", args[1])));
    Connection connection = ((ConnectionFactory) jndi.lookup("ConnectionFactory")).createConnection("flume", "throwaway");
    connection.setClientID("java");
    Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
    for (String job : Arrays.copyOfRange(args, 2, args.length)) {
      String[] parts = job.split(":");
      MessageProducer producer = session.createProducer(parts[0].equals("topic") ? session.createTopic(parts[1]) : session.createQueue(parts[1]));
      if (parts[2].equals("subscribe")) {
        session.createDurableSubscriber(session.createTopic(parts[1]), "old", "n > 1", false).close();
      } else if (parts[2].equals("types")) {
        TextMessage text = session.createTextMessage("h\u00e9llo");
        text.setStringProperty("s", "x");
        text.setBooleanProperty("b", true);
        text.setByteProperty("y", (byte) -3);
        text.setLongProperty("l", 1L << 40);
        text.setFloatProperty("f", 2f);
        text.setDoubleProperty("d", 1.5e10);
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(new byte[] {1, -1});
        MapMessage map = session.createMapMessage();
        map.setInt("n", 1);
        for (Message m : List.of(text, bytes, session.createObjectMessage("o"), session.createTextMessage(), map)) {
          producer.send(m);
        }
      } else {
        for (int i = 0; i < Integer.parseInt(parts[2]); i++) {
          TextMessage text = session.createTextMessage("m" + i);
          text.setIntProperty("n", i);
          producer.send(text);
          if (i % 1000 == 999) {
            session.commit();
          }
        }
      }
      session.commit();
    }
    connection.close();
    System.exit(0);
  }
}
