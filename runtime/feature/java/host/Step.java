package flumec.host;

import java.lang.reflect.Field;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;
import org.slf4j.Logger;

/**
 * Calls one interceptor so that an event on which it throws costs no other.
 *
 * <p>A list on which it throws must be tried again an event at a time, which shows some
 * events twice to a class that may remember them. So a list form that is known only to
 * loop over the single form gets lists of one from the start, with the same result.
 */
final class Step {
  /** An event, and the index of the one that the agent sent, if it is known to stem from that. */
  static final class Item {
    static final int UNKNOWN = -1;

    final Event event;
    final int origin;

    Item(Event event, int origin) {
      this.event = event;
      this.origin = origin;
    }
  }

  /** Takes the events to set aside. */
  interface Rejects {
    void add(Item item, String reason);
  }

  final String name;
  final Interceptor interceptor;
  final boolean onlyLoops;
  private final boolean mayRemember;

  Step(String name, Interceptor interceptor, Collection<String> loopingClasses) throws NoSuchMethodException {
    this.name = name;
    this.interceptor = interceptor;
    onlyLoops = loopingClasses.contains(interceptor.getClass().getMethod("intercept", List.class).getDeclaringClass().getName());
    mayRemember = mayRemember(interceptor.getClass());
  }

  private static boolean mayRemember(Class<?> type) {
    try {
      for (Class<?> c = type; c != Object.class; c = c.getSuperclass()) {
        for (Field field : c.getDeclaredFields()) {
          Class<?> held = field.getType();
          boolean isSetting = held == boolean.class || held == String.class || held == Pattern.class || held == Charset.class;
          if (!isSetting && held != Logger.class) {
            return true;
          }
        }
      }
      return false;
    } catch (LinkageError fieldOfAMissingClass) {
      return true;
    }
  }

  /** Returns the events that go on. Flume's sources call either the single form or the list form. */
  List<Item> run(List<Item> items, boolean singly, Rejects rejects) {
    List<Item> kept = new ArrayList<>(items.size());
    if (!singly && !onlyLoops && items.size() > 1) {
      runTogether(items, kept, rejects);
      return kept;
    }
    for (Item item : items) {
      runAlone(item, singly, kept, rejects);
    }
    return kept;
  }

  /** Reports whether the interceptor dropped the event. */
  private boolean runAlone(Item item, boolean singly, List<Item> kept, Rejects rejects) {
    int before = kept.size();
    try {
      if (singly) {
        keep(interceptor.intercept(item.event), item.origin, kept);
      } else {
        List<Event> one = new ArrayList<>(1);
        one.add(item.event);
        List<Event> results = intercept(one);
        for (Event result : results) {
          // If one of several is set aside later, a replay must not bring the others again.
          keep(result, results.size() == 1 ? item.origin : Item.UNKNOWN, kept);
        }
      }
    } catch (Throwable thrown) {
      Main.rethrowOutage(thrown);
      rejects.add(item, "interceptor " + name + " threw " + Main.describe(thrown));
      return false;
    }
    return kept.size() == before;
  }

  private List<Event> intercept(List<Event> events) {
    return Objects.requireNonNull(interceptor.intercept(events), "it returned null for a list");
  }

  private static void keep(Event event, int origin, List<Item> kept) {
    if (event != null) {
      kept.add(new Item(event, origin));
    }
  }

  private void runTogether(List<Item> items, List<Item> kept, Rejects rejects) {
    List<Event> events = new ArrayList<>(items.size());
    List<Snapshot> snapshots = new ArrayList<>(items.size());
    Map<Event, Integer> origins = new IdentityHashMap<>(items.size());
    for (Item item : items) {
      events.add(item.event);
      snapshots.add(new Snapshot(item.event));
      origins.put(item.event, item.origin);
    }
    try {
      for (Event result : intercept(events)) {
        keep(result, origins.getOrDefault(result, Item.UNKNOWN), kept);
      }
    } catch (Throwable thrown) {
      Main.rethrowOutage(thrown);
      kept.clear();
      snapshots.forEach(Snapshot::restore);
      retry(items, kept, rejects);
    }
  }

  private void retry(List<Item> items, List<Item> kept, Rejects rejects) {
    // The class has seen the events before the one that it threw on, and may take them for repeats.
    boolean inDoubt = mayRemember;
    for (Item item : items) {
      int before = kept.size();
      boolean dropped = runAlone(item, false, kept, rejects);
      if (dropped && inDoubt) {
        rejects.add(item, "interceptor " + name + " dropped it on a second try, after throwing on another event of its list");
      }
      boolean threw = !dropped && kept.size() == before;
      inDoubt = inDoubt && !threw;
    }
  }

  /** What an event held before an interceptor could change it. */
  private static final class Snapshot {
    private final Event event;
    private final Map<String, String> headers;
    private final byte[] body;

    Snapshot(Event event) {
      this.event = event;
      headers = event.getHeaders() == null ? null : new HashMap<>(event.getHeaders());
      body = event.getBody() == null ? null : event.getBody().clone();
    }

    void restore() {
      event.setHeaders(headers);
      event.setBody(body);
    }
  }
}
