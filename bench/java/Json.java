import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

/** What Flume runs in place of json_filter and json_extractor, on the Jackson that it ships. */
public abstract class Json implements Interceptor, Interceptor.Builder {
  static final ObjectMapper MAPPER = new ObjectMapper();

  /** Checks the body without building a tree. */
  public static class Filter extends Json {
    @Override public Event intercept(Event event) {
      try (JsonParser parser = MAPPER.createParser(event.getBody())) {
        return parser.nextToken() != null && parser.skipChildren().nextToken() == null ? event : null;
      } catch (IOException e) {
        return null;
      }
    }
  }

  /** Sets the timestamp from a field of seconds. */
  public static class Extractor extends Json {
    private String field;

    @Override public void configure(Context context) { field = context.getString("headers.timestamp"); }

    @Override public Event intercept(Event event) {
      try {
        JsonNode seconds = MAPPER.readTree(event.getBody()).get(field);
        if (seconds != null) {
          event.getHeaders().put("timestamp", Long.toString(seconds.asLong() * 1000));
        }
        return event;
      } catch (IOException e) {
        return event;
      }
    }
  }

  @Override public List<Event> intercept(List<Event> events) {
    List<Event> kept = new ArrayList<>(events.size());
    for (Event event : events) {
      if (intercept(event) != null) {
        kept.add(event);
      }
    }
    return kept;
  }

  @Override public Interceptor build() { return this; }
  @Override public void configure(Context context) {}
  @Override public void initialize() {}
  @Override public void close() {}
}
