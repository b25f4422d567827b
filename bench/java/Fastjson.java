import com.alibaba.fastjson.JSON;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

/** A warehouse's usual interceptor: it drops broken JSON, and sets the time from a field of seconds. */
public class Fastjson implements Interceptor, Interceptor.Builder {
  /** Whether to put each body in an object first. The lines of a light load are plain text. */
  private boolean wraps;

  @Override public void configure(Context context) { wraps = context.getBoolean("wraps", false); }
  @Override public Interceptor build() { return this; }
  @Override public void initialize() {}
  @Override public void close() {}

  @Override public Event intercept(Event event) {
    String text = new String(event.getBody(), StandardCharsets.UTF_8);
    try {
      long seconds = JSON.parseObject(wraps ? "{\"line\":\"" + text + "\",\"ts\":1709632800}" : text).getLong("ts");
      event.getHeaders().put("timestamp", Long.toString(seconds * 1000));
      return event;
    } catch (RuntimeException broken) {
      return null;
    }
  }

  /** It makes a new list, since Flume's TAILDIR goes to sleep when its own has become shorter. */
  @Override public List<Event> intercept(List<Event> events) {
    List<Event> kept = new ArrayList<>(events.size());
    for (Event event : events) {
      if (intercept(event) != null) {
        kept.add(event);
      }
    }
    return kept;
  }
}
