package flumec.host;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.Marker;
import org.slf4j.helpers.FormattingTuple;
import org.slf4j.helpers.MessageFormatter;

/** Writes slf4j's records to standard error, in a form that the agent tells from other output. */
public final class Log implements InvocationHandler {
  private static final List<String> LEVELS = Arrays.asList("TRACE", "DEBUG", "INFO", "WARN", "ERROR");
  private static final char RECORD_START = '\u001e';
  private static final char LINE_BREAK = '\u001f';
  private static final OutputStream ERRORS = new FileOutputStream(FileDescriptor.err);
  private static final Map<String, Logger> LOGGERS = new ConcurrentHashMap<>();
  /** The level that each method of Logger is about, or -1. */
  private static final Map<String, Integer> METHOD_LEVELS = new ConcurrentHashMap<>();
  private static volatile int leastLevel = LEVELS.indexOf("INFO");

  private final String name;

  private Log(String name) {
    this.name = name;
  }

  /** Returns the logger of a name. A proxy spares the sixty methods of the interface. */
  public static Logger logger(String name) {
    return LOGGERS.computeIfAbsent(name,
        key -> (Logger) Proxy.newProxyInstance(Log.class.getClassLoader(), new Class<?>[] {Logger.class}, new Log(key)));
  }

  static void setLevel(String level) {
    leastLevel = LEVELS.indexOf(level);
  }

  static void write(String level, String logger, String message) {
    if (LEVELS.indexOf(level) < leastLevel) {
      return;
    }
    String record = RECORD_START + level + " " + logger + " " + message.replace('\n', LINE_BREAK) + "\n";
    try {
      synchronized (ERRORS) {
        ERRORS.write(record.getBytes(StandardCharsets.UTF_8));
      }
    } catch (IOException agentHasGone) {
      return; // This process is about to end.
    }
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws ReflectiveOperationException {
    int level = METHOD_LEVELS.computeIfAbsent(method.getName(), Log::levelOf);
    if (level < 0) {
      return method.getName().equals("getName") ? name : method.invoke(this, arguments);
    }
    boolean isEnabled = level >= leastLevel;
    if (method.getReturnType() == boolean.class) {
      return isEnabled;
    }
    if (isEnabled) {
      write(LEVELS.get(level), name, format(method.getParameterTypes(), arguments));
    }
    return null;
  }

  private static int levelOf(String method) {
    return LEVELS.indexOf(method.replaceAll("^is|Enabled$", "").toUpperCase(Locale.ROOT));
  }

  private static String format(Class<?>[] types, Object[] arguments) {
    int patternAt = types[0] == Marker.class ? 1 : 0;
    int last = arguments.length - 1;
    Object[] values = types[last] == Object[].class ? (Object[]) arguments[last] : Arrays.copyOfRange(arguments, patternAt + 1, last + 1);
    FormattingTuple formatted = MessageFormatter.arrayFormat((String) arguments[patternAt], values);
    StringWriter text = new StringWriter().append(formatted.getMessage());
    if (formatted.getThrowable() != null) {
      formatted.getThrowable().printStackTrace(new PrintWriter(text.append('\n')));
    }
    return text.toString();
  }
}
