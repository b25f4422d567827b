package traps;

import java.io.File;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.flume.Context;
import org.apache.flume.CounterGroup;
import org.apache.flume.Event;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.interceptor.Interceptor;
import org.slf4j.LoggerFactory;

/** Interceptors with the habits of real ones. Each is its own builder. */
public class Interceptors {
  abstract static class Base implements Interceptor, Interceptor.Builder {
    Context context;

    public void configure(Context context) {
      this.context = context;
      if (context.getBoolean("broken", false)) throw new IllegalArgumentException("a key is wrong");
    }

    public Interceptor build() { return this; }
    public void initialize() {}
    public void close() {}
    public Event intercept(Event event) { return event; }
  }

  /** Numbers its events, drops some, throws on others, prints, logs and uses the default charset. */
  public static class Stamp extends Base {
    private final CounterGroup counters = new CounterGroup();

    public Event intercept(Event event) {
      String body = new String(event.getBody());
      if (body.startsWith("bad")) throw new IllegalArgumentException("cannot parse");
      if (body.startsWith("fatal")) throw new Error("cannot happen");
      if (body.startsWith("drop")) return null;
      if (body.startsWith("loud")) {
        System.out.println("printed " + body);
        LoggerFactory.getLogger(Stamp.class).warn("logged {}", body);
      }
      event.getHeaders().put("n", "" + counters.incrementAndGet("stamped"));
      event.getHeaders().put("absent", null);
      event.setBody((context.getString("prefix", "") + body).getBytes());
      return event;
    }

    public List<Event> intercept(List<Event> events) {
      for (Iterator<Event> i = events.iterator(); i.hasNext(); ) {
        if (intercept(i.next()) == null) i.remove();
      }
      return events;
    }
  }

  /** Works only on a list, and makes an event of each word. */
  public static class Split extends Base {
    public List<Event> intercept(List<Event> events) {
      List<Event> words = new ArrayList<>();
      for (Event event : events) {
        for (String word : new String(event.getBody()).split(" ")) words.add(EventBuilder.withBody(word.getBytes(), event.getHeaders()));
      }
      return words;
    }
  }

  /** Remembers what it has seen, in a list form that can throw half way. */
  public static class Once extends Base {
    private final Set<String> seen = new HashSet<>();

    public List<Event> intercept(List<Event> events) {
      events.removeIf(event -> {
        String body = new String(event.getBody());
        if (body.startsWith("bad")) throw new IllegalArgumentException("cannot parse");
        return !seen.add(body);
      });
      return events;
    }
  }

  /** Fills the heap when the file "exhaust" appears, and hangs when "hang" does. */
  public static class Hazard extends Base {
    public List<Event> intercept(List<Event> events) {
      List<byte[]> hoard = new ArrayList<>();
      for (boolean exhausts = new File("exhaust").delete(); exhausts; ) hoard.add(new byte[1 << 20]);
      for (boolean hangs = new File("hang").delete(); hangs; ) LockSupport.park();
      return events;
    }
  }

  /** Needs the very objects that a source or a handler made. */
  public static class Cast extends Base {
    public Event intercept(Event event) {
      event.getHeaders().put("extra", ((Sources.Rich) event).extra);
      return event;
    }

    public List<Event> intercept(List<Event> events) {
      for (Event event : events) intercept(event);
      return events;
    }
  }
}
