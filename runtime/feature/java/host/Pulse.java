package flumec.host;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flume.CounterGroup;
import org.apache.flume.instrumentation.MonitoredCounterGroup;

/** Shows the agent that the JVM is alive, and brings it the classes' counters. */
final class Pulse extends Conversation {
  /** The latest instance of each class, by the component that it serves. */
  private static final Map<String, Map<String, Object>> WATCHED = new ConcurrentHashMap<>();

  private final Map<Class<?>, List<Field>> counterFields = new HashMap<>();

  static void watch(String owner, String name, Object instance) {
    WATCHED.computeIfAbsent(owner, key -> new ConcurrentHashMap<>()).put(name, instance);
  }

  @Override
  void call(Link link) {
    Map<String, Map<String, Object>> watched = new HashMap<>(WATCHED);
    link.writeString(System.getProperty("java.specification.version"));
    link.writeInt(watched.size());
    for (Map.Entry<String, Map<String, Object>> owner : watched.entrySet()) {
      Map<String, Long> counters = new TreeMap<>();
      for (Object instance : owner.getValue().values()) {
        collect(instance, counters);
      }
      link.writeString(owner.getKey());
      link.writeInt(counters.size());
      for (Map.Entry<String, Long> counter : counters.entrySet()) {
        link.writeString(counter.getKey());
        link.writeLong(counter.getValue());
      }
    }
  }

  private void collect(Object instance, Map<String, Long> counters) {
    try {
      for (Field field : counterFields.computeIfAbsent(instance.getClass(), Pulse::findCounterFields)) {
        Object group = field.get(instance);
        if (group instanceof CounterGroup) {
          collectPlain((CounterGroup) group, counters);
        } else if (group != null) {
          collectMonitored(group, counters);
        }
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
      // A class must not be stopped for its counters, and the next pulse tries again.
      Log.write("DEBUG", Pulse.class.getName(), "cannot read counters: " + unreadable);
    }
  }

  private static List<Field> findCounterFields(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> c = type; c != null && c.getClassLoader() != null; c = c.getSuperclass()) {
      for (Field field : c.getDeclaredFields()) {
        if (CounterGroup.class.isAssignableFrom(field.getType()) || MonitoredCounterGroup.class.isAssignableFrom(field.getType())) {
          field.setAccessible(true);
          fields.add(field);
        }
      }
    }
    return fields;
  }

  private static void collectPlain(CounterGroup group, Map<String, Long> counters) {
    synchronized (group) {
      for (Map.Entry<String, AtomicLong> counter : group.getCounters().entrySet()) {
        counters.merge(counter.getKey(), counter.getValue().get(), Long::sum);
      }
    }
  }

  /** Reads what JMX would show. */
  private static void collectMonitored(Object group, Map<String, Long> counters) throws ReflectiveOperationException {
    for (Method method : group.getClass().getMethods()) {
      boolean isGetter = method.getName().startsWith("get") && method.getParameterCount() == 0 && method.getReturnType() == long.class;
      if (isGetter && method.getDeclaringClass() != MonitoredCounterGroup.class) {
        method.setAccessible(true);
        counters.merge(method.getName().substring("get".length()), (Long) method.invoke(group), Long::sum);
      }
    }
  }
}
