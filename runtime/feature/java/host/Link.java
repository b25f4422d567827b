package flumec.host;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flume.Event;
import org.apache.flume.event.SimpleEvent;

/** One connection to the agent, with the message last received and the one being written. */
final class Link implements Closeable {
  private static final int FIRST_SIZE = 8 << 10;
  /** A buffer that one large message has grown past this is not kept. */
  private static final int KEPT_SIZE = 2 << 20;
  /** In place of a count of headers: they are those of the event before. */
  private static final int SAME_HEADERS = -1;

  private final Socket socket;
  private final DataInputStream input;
  private final OutputStream output;
  private ByteBuffer received = ByteBuffer.allocate(FIRST_SIZE);
  private ByteBuffer written = ByteBuffer.allocate(FIRST_SIZE);
  private Map<String, String> lastHeaders;

  Link(Socket socket) throws IOException {
    this.socket = socket;
    input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    output = socket.getOutputStream();
  }

  /** Waits for a message, and returns its first number. */
  int receive() throws IOException {
    int size = input.readInt();
    if (size > received.capacity() || received.capacity() > KEPT_SIZE) {
      received = ByteBuffer.allocate(Math.max(size + size / 4, FIRST_SIZE));
    }
    input.readFully(received.array(), 0, size);
    received = ByteBuffer.wrap(received.array(), 0, size);
    return readInt();
  }

  int readInt() {
    return received.getInt();
  }

  long readLong() {
    return received.getLong();
  }

  boolean readBoolean() {
    return readInt() != 0;
  }

  byte[] readBytes() {
    byte[] bytes = new byte[readInt()];
    received.get(bytes);
    return bytes;
  }

  String readString() {
    return new String(readBytes(), StandardCharsets.UTF_8);
  }

  List<String> readStrings() {
    List<String> strings = new ArrayList<>();
    for (int left = readInt(); left > 0; left--) {
      strings.add(readString());
    }
    return strings;
  }

  Map<String, String> readMap() {
    return readPairs(readInt());
  }

  private Map<String, String> readPairs(int count) {
    Map<String, String> pairs = new HashMap<>();
    for (int i = 0; i < count; i++) {
      pairs.put(readString(), readString());
    }
    return pairs;
  }

  List<Event> readEvents() {
    int count = readInt();
    List<Event> events = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      events.add(readEvent());
    }
    return events;
  }

  /** Reads the next event of a list, whose count has been read. */
  Event readEvent() {
    int headers = readInt();
    if (headers != SAME_HEADERS) {
      lastHeaders = readPairs(headers);
    }
    Event event = new SimpleEvent();
    event.getHeaders().putAll(lastHeaders);
    event.setBody(readBytes());
    return event;
  }

  /** Starts a message with its first number, in place of any that was not sent. */
  void begin(int first) {
    boolean isHuge = written.capacity() > KEPT_SIZE;
    written = isHuge ? ByteBuffer.allocate(FIRST_SIZE) : ByteBuffer.wrap(written.array());
    writeInt(0); // The size goes here.
    writeInt(first);
  }

  void send() throws IOException {
    written.putInt(0, written.position() - Integer.BYTES);
    output.write(written.array(), 0, written.position());
  }

  private ByteBuffer room(int bytes) {
    if (written.remaining() < bytes) {
      ByteBuffer larger = ByteBuffer.allocate(Math.max(2 * written.capacity(), written.position() + bytes));
      written = larger.put(written.array(), 0, written.position());
    }
    return written;
  }

  void writeInt(int number) {
    room(Integer.BYTES).putInt(number);
  }

  void writeLong(long number) {
    room(Long.BYTES).putLong(number);
  }

  void writeBytes(byte[] bytes) {
    room(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes);
  }

  void writeString(String text) {
    writeBytes(text.getBytes(StandardCharsets.UTF_8));
  }

  void writeEvents(List<? extends Event> events) {
    writeInt(events.size());
    for (Event event : events) {
      writeEvent(event);
    }
  }

  /** Leaves out a header that is null. To Flume's selectors and escapes, that is the same. */
  void writeEvent(Event event) {
    int countAt = written.position();
    int count = 0;
    writeInt(0);
    Map<?, ?> headers = event.getHeaders();
    if (headers != null && !headers.isEmpty()) {
      // Code with raw types puts numbers there too.
      for (Map.Entry<?, ?> header : headers.entrySet()) {
        if (header.getKey() != null && header.getValue() != null) {
          writeString(header.getKey().toString());
          writeString(header.getValue().toString());
          count++;
        }
      }
    }
    written.putInt(countAt, count);
    byte[] body = event.getBody();
    writeBytes(body == null ? new byte[0] : body);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
