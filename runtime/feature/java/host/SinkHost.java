package flumec.host;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flume.Event;
import org.apache.flume.Sink;
import org.apache.flume.conf.Configurables;

/**
 * Runs a sink on a thread of its own, as Flume does, so that it is also called while no
 * events come. Each call lends it events, and tells the agent which it has committed.
 */
final class SinkHost extends Conversation {
  static final String ROLLED_BACK = "the sink rolled its transaction back";

  // How a call ends.
  private static final int ALL_COMMITTED = 0;
  private static final int BUSY = 1;
  private static final int WANTS_MORE = 2;
  private static final int GAVE_BACK = 3;

  /** The agent hears of progress this often, which bounds what a crash repeats. */
  private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(400);

  private final Sink sink;
  private final TakeChannel channel = new TakeChannel();
  private volatile Thread runner;
  private volatile boolean stopping;
  /** Set while the sink is in process. Guarded by the channel's lock. */
  private boolean processing;

  SinkHost(String owner, Link link) throws ReflectiveOperationException {
    Named<Sink> named = new Named<>(link, Sink.class);
    channel.setName(link.readString());
    sink = named.instance;
    sink.setName(named.name);
    Configurables.configure(sink, named.context);
    sink.setChannel(channel);
    Pulse.watch(owner, "sink", sink);
  }

  @Override
  void call(Link link) throws InterruptedException {
    boolean isLast = link.readBoolean();
    List<Event> events = link.readEvents();
    if (runner == null) {
      sink.start();
      startRunner();
    }
    synchronized (channel.lock) {
      boolean hasFailed = channel.failure != null;
      channel.lend(events);
      if (hasFailed) {
        // These must not overtake the events that are going back.
        channel.fail(channel.failure);
      }
      if (isLast) {
        channel.untaken.clear();
        channel.close();
      }
      awaitOutcome();
      if (isLast) {
        channel.fail(ROLLED_BACK);
        channel.failure = "the agent is stopping";
      }
      writeOutcome(link);
    }
  }

  private int outcome() {
    if (channel.failure != null) {
      return GAVE_BACK;
    }
    if (!channel.untaken.isEmpty()) {
      return BUSY;
    }
    if (channel.taken == 0) {
      return ALL_COMMITTED;
    }
    return channel.wantsMore ? WANTS_MORE : BUSY;
  }

  private void awaitOutcome() throws InterruptedException {
    long deadline = System.nanoTime() + REPORT_NANOS;
    // A rollback is mostly followed by an exception, which says more.
    while ((outcome() == BUSY || processing && ROLLED_BACK.equals(channel.failure)) && System.nanoTime() < deadline) {
      TimeUnit.NANOSECONDS.timedWait(channel.lock, deadline - System.nanoTime());
    }
  }

  private void writeOutcome(Link link) {
    int outcome = outcome();
    byte[] committed = new byte[channel.lent.size()];
    for (int i = 0; i < committed.length; i++) {
      committed[i] = (byte) (channel.lent.get(i).committed ? 1 : 0);
    }
    link.writeInt(outcome);
    link.writeBytes(committed);
    link.writeString(outcome == GAVE_BACK ? channel.failure : "");
    channel.lent.removeIf(slot -> slot.committed || outcome == GAVE_BACK);
    channel.failure = null;
  }

  private void startRunner() {
    runner = Main.startThread("SinkRunner-" + sink.getName(), this::run);
  }

  private void run() {
    int backoffs = 0;
    while (!stopping) {
      boolean hadEvents;
      long takesBefore;
      synchronized (channel.lock) {
        processing = true;
        hadEvents = !channel.untaken.isEmpty();
        takesBefore = channel.takes;
      }
      boolean isReady = false;
      String thrown = null;
      try {
        isReady = sink.process() != Sink.Status.BACKOFF;
      } catch (Throwable t) {
        thrown = Main.describe(t);
      }

      synchronized (channel.lock) {
        processing = false;
        boolean tookNothing = channel.takes == takesBefore;
        if (thrown != null) {
          fail(thrown);
        } else if (hadEvents && tookNothing && !isReady) {
          channel.fail("the sink backs off without taking its events");
        }
        // A transaction that is left open is waiting for a later call to fill it.
        channel.wantsMore = channel.taken > 0;
        if (channel.untaken.isEmpty()) {
          channel.lock.notifyAll();
        }
        backoffs = isReady ? 0 : backoffs + 1;
        awaitEvents(Math.min(backoffs * 1000L, 5000));
      }
      if (thrown != null && !stopping) {
        // A transaction belongs to its thread, and one that was left open would fail every later call.
        startRunner();
        return;
      }
    }
  }

  private void fail(String thrown) {
    boolean concernsEvents = channel.failure != null || channel.taken + channel.untaken.size() > 0;
    channel.fail(thrown);
    if (concernsEvents) {
      channel.failure = thrown;
    } else if (!stopping) {
      Log.write("WARN", sink.getClass().getName(), "threw with no event at stake: " + thrown);
    }
  }

  private void awaitEvents(long millis) {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    try {
      while (channel.untaken.isEmpty() && !stopping && System.nanoTime() < deadline) {
        TimeUnit.NANOSECONDS.timedWait(channel.lock, deadline - System.nanoTime());
      }
    } catch (InterruptedException stop) {
      return; // The loop sees why.
    }
  }

  @Override
  void close() throws InterruptedException {
    stopping = true;
    if (runner == null) {
      return;
    }
    synchronized (channel.lock) {
      channel.fail("the agent is stopping");
      channel.close();
    }
    // An interrupt closes a file that is being written, so it comes only when needed.
    runner.join(200);
    runner.interrupt();
    runner.join(500);
    sink.stop();
  }
}
