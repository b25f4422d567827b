package flumec.host;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flume.Event;
import org.apache.flume.serialization.EventSerializer;

/** Runs a serializer for each of a sink's open files. Each call writes events, and flushes. */
final class SerializerHost extends Conversation {
  private final Named<EventSerializer.Builder> builder;
  private final Map<Long, OpenFile> files = new HashMap<>();

  SerializerHost(Link link) throws ReflectiveOperationException {
    builder = new Named<>(link, EventSerializer.Builder.class);
  }

  @Override
  void call(Link link) throws IOException {
    for (int abandoned = link.readInt(); abandoned > 0; abandoned--) {
      files.remove(link.readLong());
    }
    long id = link.readLong();
    boolean isEnd = link.readBoolean();
    List<Event> events = link.readEvents();

    // After a failure, the agent gives the file up.
    OpenFile file = files.remove(id);
    if (file == null) {
      file = new OpenFile();
      file.serializer = builder.instance.build(builder.context, file);
      file.serializer.afterCreate();
    }
    for (int i = 0; i < events.size(); i++) {
      String thrown = file.write(events.get(i));
      if (thrown != null) {
        link.writeInt(i);
        link.writeString("the serializer threw " + thrown);
      }
    }
    link.writeInt(-1);
    file.flushSerializer();
    if (isEnd) {
      file.serializer.beforeClose();
    } else {
      files.put(id, file);
    }
    link.writeBytes(file.toByteArray());
    file.reset();
  }

  /** The bytes of a file that the agent has yet to be given. */
  private static final class OpenFile extends ByteArrayOutputStream {
    EventSerializer serializer;
    /** Set once the serializer has been seen to hold bytes back. */
    private boolean buffers;

    /** Returns what the serializer threw, or null. */
    String write(Event event) {
      int before = count;
      try {
        serializer.write(event);
        buffers = buffers || count == before;
        return null;
      } catch (Throwable thrown) {
        Main.rethrowOutage(thrown);
        // Half a record is cut off, unless those bytes may belong to earlier events.
        if (!buffers) {
          count = before;
        }
        return Main.describe(thrown);
      }
    }

    void flushSerializer() throws IOException {
      int before = count;
      serializer.flush();
      buffers = buffers || count > before;
    }
  }
}
