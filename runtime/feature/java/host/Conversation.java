package flumec.host;

import java.io.IOException;
import org.apache.flume.Context;

/** Answers the requests on one link. The first says what kind of conversation it is. */
abstract class Conversation {
  // The requests.
  static final int OPEN = 1;
  static final int CALL = 2;
  static final int CLOSE = 3;
  // The replies.
  static final int DONE = 0;
  static final int FAILED = 1;

  /** Reads the rest of a request, and writes the rest of its reply. */
  abstract void call(Link link) throws Exception;

  void close() throws Exception {}

  static void serve(Link link) {
    Conversation conversation = null;
    try {
      while (true) {
        int request = link.receive();
        link.begin(DONE);
        try {
          if (request == OPEN) {
            conversation = open(link);
          } else if (request == CALL) {
            conversation.call(link);
          } else {
            Conversation closing = conversation;
            conversation = null;
            closing.close();
          }
        } catch (Throwable thrown) {
          link.begin(FAILED);
          link.writeString(Main.describe(thrown));
        }
        link.send();
        if (conversation instanceof SourceHost.Outlet) {
          ((SourceHost.Outlet) conversation).takeOver(link);
          return;
        }
      }
    } catch (IOException agentHasClosed) {
      abandon(link, conversation);
    }
  }

  private static void abandon(Link link, Conversation conversation) {
    try {
      link.close();
      if (conversation != null) {
        conversation.close();
      }
    } catch (Throwable thrown) {
      Log.write("WARN", Conversation.class.getName(), "could not close: " + Main.describe(thrown));
    }
  }

  private static Conversation open(Link link) throws Exception {
    String kind = link.readString();
    String owner = link.readString();
    Thread.currentThread().setName(owner);
    switch (kind) {
      case "pulse":
        return new Pulse();
      case "stage":
        return new StageHost(owner, link);
      case "source":
        return new SourceHost(owner, link);
      case "outlet":
        return new SourceHost.Outlet(owner);
      case "sink":
        return new SinkHost(owner, link);
      case "serializer":
        return new SerializerHost(link);
      case "deserializer":
        return new DeserializerHost(link);
      case "handler":
        return new HandlerHost(owner, link);
      default:
        throw new IllegalArgumentException(kind);
    }
  }

  /** A class that the file names, made and yet to be configured. */
  static final class Named<T> {
    final T instance;
    final String name;
    final Context context;

    Named(Link link, Class<T> type) throws ReflectiveOperationException {
      String className = link.readString();
      name = link.readString();
      context = new Context(link.readMap());
      instance = type.cast(Class.forName(className).getConstructor().newInstance());
    }
  }
}
