package traps;

import com.alibaba.fastjson.JSON;
import com.alibaba.fastjson.JSONObject;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.flume.Event;

/** The two interceptors of a warehouse that reads JSON with fastjson. */
public class Warehouse {
  abstract static class Each extends Interceptors.Base {
    static String text(Event event) { return new String(event.getBody(), StandardCharsets.UTF_8); }

    public List<Event> intercept(List<Event> events) {
      events.removeIf(event -> intercept(event) == null);
      return events;
    }
  }

  public static class AnyValue extends Each {
    public Event intercept(Event event) {
      try {
        JSON.parse(text(event));
        return event;
      } catch (RuntimeException broken) {
        return null;
      }
    }
  }

  public static class Objects extends Each {
    public Event intercept(Event event) {
      try {
        JSON.parseObject(text(event));
        return event;
      } catch (RuntimeException broken) {
        return null;
      }
    }
  }

  public static class Time extends Each {
    public Event intercept(Event event) {
      JSONObject fields = JSON.parseObject(text(event));
      if (fields != null) event.getHeaders().put("timestamp", fields.getString("ts"));
      return event;
    }
  }
}
