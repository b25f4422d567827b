package traps;

import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.TreeMap;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.Transaction;
import org.apache.flume.conf.Configurable;
import org.apache.flume.instrumentation.SinkCounter;
import org.apache.flume.serialization.EventSerializer;
import org.apache.flume.sink.AbstractSink;

/** What delivers events. */
public class Sinks {
  static byte[] line(Event event) {
    TreeMap<String, String> headers = new TreeMap<>(event.getHeaders());
    headers.values().removeIf(value -> value == null);
    return (headers + " " + new String(event.getBody()) + "\n").getBytes();
  }

  /** Spins on take until it has a whole batch, and leaves a thread running. */
  public static class Spinning extends AbstractSink implements Configurable {
    private String path;
    private int batchSize;
    private SinkCounter counter;

    public void configure(Context context) {
      path = context.getString("path");
      batchSize = context.getInteger("batchSize", 1);
      counter = new SinkCounter(getName());
    }

    public void start() {
      super.start();
      counter.start();
      counter.incrementConnectionCreatedCount();
      Thread stray = new Thread(() -> { while (true) java.util.concurrent.locks.LockSupport.park(); });
      stray.setDaemon(false);
      stray.start();
    }

    public Status process() throws EventDeliveryException {
      Transaction transaction = getChannel().getTransaction();
      transaction.begin();
      try {
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        for (int taken = 0; taken < batchSize; ) {
          if (Thread.currentThread().isInterrupted()) throw new InterruptedException();
          Event event = getChannel().take();
          if (event != null) {
            lines.write(line(event));
            taken++;
          }
        }
        try (OutputStream file = new FileOutputStream(path, true)) {
          lines.writeTo(file);
        }
        transaction.commit();
        return Status.READY;
      } catch (Throwable t) {
        transaction.rollback();
        throw new EventDeliveryException(t);
      } finally {
        transaction.close();
      }
    }
  }

  /** Has a header and a footer, and throws half way through a bad event. */
  public static class Framed implements EventSerializer.Builder {
    public EventSerializer build(Context context, OutputStream out) {
      return new EventSerializer() {
        public void afterCreate() throws IOException { out.write((context.getString("title") + "\n").getBytes()); }
        public void afterReopen() {}
        public void flush() {}
        public void beforeClose() throws IOException { out.write("end\n".getBytes()); }
        public boolean supportsReopen() { return false; }

        public void write(Event event) throws IOException {
          out.write('>');
          if (new String(event.getBody()).contains("unwritable")) throw new IOException("cannot write");
          out.write(line(event));
        }
      };
    }
  }
}
