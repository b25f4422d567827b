package traps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.servlet.http.HttpServletRequest;
import org.apache.flume.Channel;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.PollableSource;
import org.apache.flume.channel.AbstractChannelSelector;
import org.apache.flume.conf.Configurable;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.event.SimpleEvent;
import org.apache.flume.serialization.EventDeserializer;
import org.apache.flume.serialization.ResettableInputStream;
import org.apache.flume.source.AbstractSource;
import org.apache.flume.source.http.HTTPBadRequestException;
import org.apache.flume.source.http.HTTPSourceHandler;

/** What makes events, and what routes them. */
public class Sources {
  public static class Rich extends SimpleEvent {
    final String extra;

    Rich(String body, String extra) {
      setBody(body.getBytes());
      this.extra = extra;
    }
  }

  /** Counts, and saves its place on the line after each put. It fails once on the way. */
  public static class Counting extends AbstractSource implements Configurable, PollableSource {
    private Path place;
    private int total;
    private boolean hasFailed;

    public void configure(Context context) {
      place = Paths.get(context.getString("place"));
      total = context.getInteger("total");
    }

    public Status process() throws EventDeliveryException {
      try {
        int next = Files.exists(place) ? Integer.parseInt(new String(Files.readAllBytes(place))) : 0;
        if (next >= total) return Status.BACKOFF;
        if (next == 3 && !hasFailed) {
          hasFailed = true;
          throw new IOException("the database is away");
        }
        getChannelProcessor().processEvent(new Rich("" + next, "x" + next));
        Path draft = Files.write(Paths.get(place + ".new"), ("" + (next + 1)).getBytes());
        Files.move(draft, place, StandardCopyOption.ATOMIC_MOVE);
        return Status.READY;
      } catch (IOException e) {
        throw new EventDeliveryException(e);
      }
    }

    public long getBackOffSleepIncrement() { return 0; }
    public long getMaxBackOffSleepInterval() { return 0; }
  }

  public static class Lines implements HTTPSourceHandler {
    public void configure(Context context) {}

    public List<Event> getEvents(HttpServletRequest request) throws IOException {
      if (request.getParameter("tag") == null) throw new HTTPBadRequestException("no tag");
      List<Event> events = new ArrayList<>();
      for (String line; (line = request.getReader().readLine()) != null; ) {
        events.add(new Rich(line, request.getParameter("tag") + request.getRequestURI() + request.getHeader("x-who")));
      }
      return events;
    }
  }

  /** Sends bodies of even length to the first channel, and throws on an empty one. */
  public static class ByLength extends AbstractChannelSelector {
    public void configure(Context context) {}

    public List<Channel> getRequiredChannels(Event event) {
      if (event.getBody().length == 0) throw new IllegalArgumentException("empty");
      return Collections.singletonList(getAllChannels().get(event.getBody().length % 2));
    }

    public List<Channel> getOptionalChannels(Event event) { return Collections.emptyList(); }
  }

  /** Reads records that end with a semicolon. */
  public static class Records implements EventDeserializer.Builder {
    public EventDeserializer build(Context context, ResettableInputStream in) {
      return new EventDeserializer() {
        public Event readEvent() throws IOException {
          // The JVM dies half way through a file.
          if (in.tell() > 1000 && Files.deleteIfExists(Paths.get("halt"))) Runtime.getRuntime().halt(9);
          StringBuilder text = new StringBuilder();
          for (int c; (c = in.readChar()) != -1 && c != ';'; ) text.append((char) c);
          return text.length() == 0 ? null : EventBuilder.withBody(text.toString().getBytes());
        }

        public List<Event> readEvents(int most) throws IOException {
          List<Event> events = new ArrayList<>();
          for (Event event; events.size() < most && (event = readEvent()) != null; ) events.add(event);
          return events;
        }

        public void mark() throws IOException { in.mark(); }
        public void reset() throws IOException { in.reset(); }
        public void close() throws IOException { in.close(); }
      };
    }
  }
}
