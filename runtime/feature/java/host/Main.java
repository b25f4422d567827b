package flumec.host;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/**
 * Runs an agent's Java classes. Package jvm describes the protocol.
 *
 * <p>This code must link against the API of any Flume from 1.6 to 1.11, on Java 8.
 */
public final class Main {
  /** Tells the agent that the heap was too small. It is the JVM's own status for that. */
  static final int OUT_OF_MEMORY = 3;

  private Main() {}

  /** Opens a conversation for each line that the agent sends, and ends when the agent does. */
  public static void main(String[] args) throws IOException {
    BufferedReader agent = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    System.setIn(new ByteArrayInputStream(new byte[0]));
    ignoreSignals();

    int port = Integer.parseInt(agent.readLine());
    byte[] token = agent.readLine().getBytes(StandardCharsets.US_ASCII);
    Log.setLevel(agent.readLine());
    for (String line = agent.readLine(); line != null; line = agent.readLine()) {
      if (line.equals("exit")) {
        System.exit(0);
      }
      Socket socket = new Socket(java.net.Proxy.NO_PROXY);
      socket.connect(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), port));
      socket.setTcpNoDelay(true);
      socket.getOutputStream().write(token);
      Link link = new Link(socket);
      startThread("flumec", () -> Conversation.serve(link));
    }
    // The agent has died, so no shutdown hook may keep this process alive.
    Runtime.getRuntime().halt(1);
  }

  static Thread startThread(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Returns only if the event may be at fault. A class that cannot be loaded fails on any. */
  static void rethrowOutage(Throwable thrown) {
    boolean isOutage = thrown instanceof LinkageError || thrown instanceof VirtualMachineError;
    if (isOutage && !(thrown instanceof StackOverflowError)) {
      throw (Error) thrown;
    }
  }

  /** Describes what a class has thrown. After running out of memory, nothing can be trusted. */
  static String describe(Throwable thrown) {
    StringBuilder text = new StringBuilder();
    Throwable cause = thrown;
    for (int depth = 0; cause != null && depth < 5; depth++) {
      if (cause instanceof OutOfMemoryError) {
        Runtime.getRuntime().halt(OUT_OF_MEMORY);
      }
      text.append(depth == 0 ? "" : ", caused by ").append(cause);
      cause = cause.getCause();
    }
    StackTraceElement[] stack = thrown.getStackTrace();
    if (stack.length > 0) {
      text.append(", at ").append(stack[0]);
    }
    return text.toString();
  }

  /**
   * A service manager signals every process of a service, and the agent needs this one
   * until it has drained. Reflection keeps sun.misc out of the compiled code.
   */
  private static void ignoreSignals() {
    for (String name : new String[] {"TERM", "INT", "HUP"}) {
      try {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object nothing = Proxy.newProxyInstance(Main.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> null);
        signal.getMethod("handle", signal, handler).invoke(null, signal.getConstructor(String.class).newInstance(name), nothing);
      } catch (ReflectiveOperationException unsupported) {
        continue; // Windows has no HUP. If a signal ends this process, the agent starts another.
      }
    }
  }
}
