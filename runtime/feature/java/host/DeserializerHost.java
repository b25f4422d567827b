package flumec.host;

import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import org.apache.flume.Event;
import org.apache.flume.serialization.DecodeErrorPolicy;
import org.apache.flume.serialization.EventDeserializer;
import org.apache.flume.serialization.PositionTracker;
import org.apache.flume.serialization.ResettableFileInputStream;

/** Runs a deserializer on one file at a time. Each call reads some events, and tells the offset after them. */
final class DeserializerHost extends Conversation implements PositionTracker {
  private static final int EVENTS_IN_A_CALL = 100;

  private final Named<EventDeserializer.Builder> builder;
  private EventDeserializer deserializer;
  private ResettableFileInputStream stream;
  private String path;
  private long position;

  DeserializerHost(Link link) throws ReflectiveOperationException {
    builder = new Named<>(link, EventDeserializer.Builder.class);
  }

  @Override
  void call(Link link) throws IOException {
    boolean isNewFile = link.readBoolean();
    if (isNewFile) {
      closeFile();
      path = link.readString();
      position = link.readLong();
      Charset charset = Charset.forName(link.readString());
      DecodeErrorPolicy policy = DecodeErrorPolicy.valueOf(link.readString());
      stream = new ResettableFileInputStream(new File(path), this, ResettableFileInputStream.DEFAULT_BUF_SIZE, charset, policy);
      deserializer = builder.instance.build(builder.context, stream);
    }
    List<Event> events = deserializer.readEvents(EVENTS_IN_A_CALL);
    deserializer.mark();
    link.writeLong(position);
    link.writeEvents(events);
    if (events.isEmpty()) {
      closeFile();
    }
  }

  private void closeFile() throws IOException {
    EventDeserializer closing = deserializer;
    deserializer = null;
    try {
      if (closing != null) {
        closing.close();
      }
    } finally {
      if (stream != null) {
        stream.close();
      }
    }
  }

  @Override
  public void storePosition(long stored) {
    position = stored;
  }

  @Override
  public long getPosition() {
    return position;
  }

  @Override
  public String getTarget() {
    return path;
  }

  /** The stream closes its tracker, and the end of the process closes the last file. */
  @Override
  public void close() {}
}
