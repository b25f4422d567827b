package flumec.host;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.flume.Channel;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.PollableSource;
import org.apache.flume.Source;
import org.apache.flume.channel.ChannelProcessor;
import org.apache.flume.channel.ReplicatingChannelSelector;
import org.apache.flume.conf.Configurables;
import org.apache.flume.lifecycle.LifecycleState;

/** Runs a source. Its one call starts it, and its events go out on a second link. */
final class SourceHost extends Conversation {
  // What a source tells the agent.
  private static final int PUT = 1;
  private static final int FAILING = 2;
  private static final int WORKING = 3;
  private static final int CANNOT_START = 4;
  private static final int STOPPED = 5;

  /** The latest host of each source. */
  private static final Map<String, SourceHost> HOSTS = new ConcurrentHashMap<>();

  private final Source source;
  private final boolean shelves;
  private final Object outletLock = new Object();
  private Link outlet;
  private Thread runner;
  private final CountDownLatch stopRequest = new CountDownLatch(1);
  private volatile boolean stopping;

  SourceHost(String owner, Link link) throws ReflectiveOperationException {
    Named<Source> named = new Named<>(link, Source.class);
    shelves = link.readBoolean();
    source = named.instance;
    source.setName(named.name);
    Configurables.configure(source, named.context);

    ReplicatingChannelSelector selector = new ReplicatingChannelSelector();
    ChannelProcessor processor = new ChannelProcessor(selector) {
      @Override
      public void processEvent(Event event) {
        put(Collections.singletonList(event), true);
      }

      @Override
      public void processEventBatch(List<Event> events) {
        put(events, false);
      }
    };
    selector.setChannels(Collections.<Channel>singletonList(new PutChannel(named.name, processor)));
    source.setChannelProcessor(processor);
    HOSTS.put(owner, this);
    Pulse.watch(owner, "source", source);
  }

  /** The conversation in which the source asks and the agent answers. */
  static final class Outlet extends Conversation {
    private final SourceHost host;

    Outlet(String owner) {
      host = HOSTS.get(owner);
    }

    void takeOver(Link link) {
      synchronized (host.outletLock) {
        host.outlet = link;
        host.outletLock.notifyAll();
      }
    }

    @Override
    void call(Link link) {
      throw new IllegalStateException("an outlet takes no calls");
    }
  }

  @Override
  void call(Link link) throws InterruptedException {
    synchronized (outletLock) {
      while (outlet == null) {
        outletLock.wait();
      }
    }
    runner = Main.startThread("SourceRunner-" + source.getName(), this::run);
  }

  /** Some sources never return from start, and put all their events from there. */
  private void run() {
    try {
      source.start();
      // Flume's base classes catch what their start throws, and then fail for good.
      if (source.getLifecycleState() == LifecycleState.ERROR) {
        throw new IllegalStateException("the source could not start; its own log says why");
      }
    } catch (Throwable thrown) {
      if (!stopping) {
        sayLast(CANNOT_START, Main.describe(thrown));
      }
      return;
    }
    if (source instanceof PollableSource) {
      poll((PollableSource) source);
    }
  }

  /** After this, threads that the source has left running get an exception from their next put. */
  private void sayLast(int state, String reason) {
    synchronized (outletLock) {
      try (Link link = outlet) {
        link.begin(state);
        link.writeString(reason);
        link.send();
      } catch (IOException closed) {
        return; // The agent knows.
      }
    }
  }

  /** Returns once the channels have committed the events, since a source may then forget them. */
  private void put(List<Event> events, boolean singly) {
    if (events.isEmpty()) {
      return;
    }
    synchronized (outletLock) {
      outlet.begin(PUT);
      outlet.writeInt(singly ? 1 : 0);
      outlet.writeLong(shelves ? Shelf.keep(events) : Shelf.NO_TICKET);
      outlet.writeEvents(events);
      ask();
    }
  }

  private void report(int state, String reason) {
    synchronized (outletLock) {
      outlet.begin(state);
      outlet.writeString(reason);
      ask();
    }
  }

  private void ask() {
    try {
      outlet.send();
      if (outlet.receive() != DONE) {
        throw new ChannelException(outlet.readString());
      }
    } catch (IOException closed) {
      throw new ChannelException("the agent has stopped this source", closed);
    }
  }

  /** Sleeps as Flume's runner does, and also after a failure. */
  private void poll(PollableSource pollable) {
    long increment = 1000;
    long longest = 5000;
    try {
      // Sources that a code template wrote return 0, and would spin.
      increment = Math.max(pollable.getBackOffSleepIncrement(), 1);
      longest = Math.max(pollable.getMaxBackOffSleepInterval(), 1);
    } catch (LinkageError builtForFlume16) {
      Log.write("DEBUG", SourceHost.class.getName(), "the source does not choose its pauses");
    }

    int backoffs = 0;
    int failures = 0;
    while (!stopping) {
      long pause;
      try {
        boolean isIdle = pollable.process() == PollableSource.Status.BACKOFF;
        backoffs = isIdle ? backoffs + 1 : 0;
        pause = Math.min(backoffs * increment, longest);
        if (failures > 0) {
          report(WORKING, "");
        }
        failures = 0;
      } catch (Throwable thrown) {
        String reason = Main.describe(thrown);
        if (stopping) {
          return;
        }
        report(FAILING, reason);
        failures++;
        pause = Math.min(failures * 250L, 5000);
      }
      sleep(pause);
    }
  }

  private void sleep(long millis) {
    try {
      stopRequest.await(millis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException stop) {
      return; // The loop sees why.
    }
  }

  @Override
  void close() throws InterruptedException {
    stopping = true;
    stopRequest.countDown();
    if (runner == null) {
      return;
    }
    // An interrupt may keep a source from saving its place, so it first gets a moment. It
    // may also swallow one, or wait on a socket that only its stop closes.
    for (int round = 0; round < 15 && runner.isAlive(); round++) {
      synchronized (outletLock) { // A put that waits for room does not use up its time.
        if (round >= 3) {
          runner.interrupt();
        }
      }
      runner.join(100);
    }
    try {
      source.stop();
    } finally {
      sayLast(STOPPED, "");
    }
  }
}
