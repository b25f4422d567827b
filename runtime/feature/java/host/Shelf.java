package flumec.host;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flume.Event;

/**
 * Keeps the events of a source or a handler while their copies pass through the agent,
 * for an interceptor that casts them to a class of its own.
 */
final class Shelf {
  static final long NO_TICKET = 0;
  /** Events that the agent has refused are never fetched, so the oldest must go. */
  private static final int MOST_TICKETS = 1024;
  private static final Map<Long, List<Event>> KEPT = new LinkedHashMap<>();

  private Shelf() {}

  static long keep(List<Event> events) {
    if (events.stream().allMatch(event -> event.getClass().getName().startsWith("org.apache.flume.event."))) {
      return NO_TICKET;
    }
    // At random, so that a ticket of an earlier JVM finds nothing.
    long ticket = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    synchronized (KEPT) {
      if (KEPT.size() >= MOST_TICKETS) {
        KEPT.remove(KEPT.keySet().iterator().next());
      }
      KEPT.put(ticket, new ArrayList<>(events));
    }
    return ticket;
  }

  /** Returns the events of a ticket, once, or null. */
  static List<Event> fetch(long ticket) {
    synchronized (KEPT) {
      return KEPT.remove(ticket);
    }
  }
}
