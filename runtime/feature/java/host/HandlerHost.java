package flumec.host;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flume.Event;
import org.apache.flume.source.http.HTTPBadRequestException;
import org.apache.flume.source.http.HTTPSourceHandler;

/** Runs the handler of an http source. As in Flume, concurrent requests share one instance. */
final class HandlerHost extends Conversation {
  private static final Map<String, HTTPSourceHandler> HANDLERS = new ConcurrentHashMap<>();

  private final HTTPSourceHandler handler;
  private final boolean shelves;

  HandlerHost(String owner, Link link) throws ReflectiveOperationException {
    shelves = link.readBoolean();
    synchronized (HANDLERS) {
      if (!HANDLERS.containsKey(owner)) {
        Named<HTTPSourceHandler> named = new Named<>(link, HTTPSourceHandler.class);
        named.instance.configure(named.context);
        HANDLERS.put(owner, named.instance);
      }
    }
    handler = HANDLERS.get(owner);
  }

  @Override
  void call(Link link) throws Exception {
    List<Event> events;
    try {
      events = handler.getEvents(Request.read(link));
    } catch (HTTPBadRequestException refusal) {
      link.writeInt(0);
      link.writeString(String.valueOf(refusal.getMessage()));
      return;
    }
    link.writeInt(1);
    link.writeLong(shelves ? Shelf.keep(events) : Shelf.NO_TICKET);
    link.writeEvents(events);
  }
}
