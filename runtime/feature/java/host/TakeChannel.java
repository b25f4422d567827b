package flumec.host;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.channel.BasicChannelSemantics;
import org.apache.flume.channel.BasicTransactionSemantics;

/**
 * The channel that a sink takes from. It holds the events that the agent has lent, which
 * stay in the real channel until the agent hears that the sink has committed them.
 */
final class TakeChannel extends BasicChannelSemantics {
  /** How long a take waits for an event. It keeps a sink that spins from using the processor. */
  private static final long KEEP_ALIVE_MILLIS = 1000;
  /** A transaction with events that goes on taking nothing, past either of these, wants more. */
  private static final int MOST_EMPTY_TAKES = 20_000;
  private static final long MOST_EMPTY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** An event that the agent has lent. */
  static final class Slot {
    final Event event;
    boolean committed;

    Slot(Event event) {
      this.event = event;
    }
  }

  /** Guards all the fields, and is notified when one changes. Flume locks the channel itself. */
  final Object lock = new Object();
  /** The events whose fate the agent has yet to hear, in its order. */
  final List<Slot> lent = new ArrayList<>();
  final Deque<Slot> untaken = new ArrayDeque<>();
  /** How many events open transactions have. */
  int taken;
  long takes;
  boolean wantsMore;
  /** Why the lent events must go back, or null. */
  String failure;
  /** Counts the times that they went back. A transaction of an earlier round cannot commit. */
  private long round;
  private boolean closed;

  void lend(List<Event> events) {
    for (Event event : events) {
      Slot slot = new Slot(event);
      lent.add(slot);
      untaken.add(slot);
      wantsMore = false;
    }
    lock.notifyAll();
  }

  /** Gives up every event that is not committed. */
  void fail(String reason) {
    if (failure == null && taken + untaken.size() > 0) {
      failure = reason;
    }
    untaken.clear();
    taken = 0;
    wantsMore = false;
    round++;
    lock.notifyAll();
  }

  /** Makes a sink that waits for an event give up. */
  void close() {
    closed = true;
    lock.notifyAll();
  }

  @Override
  protected BasicTransactionSemantics createTransaction() {
    return new Take();
  }

  private final class Take extends BasicTransactionSemantics {
    private final List<Slot> slots = new ArrayList<>();
    private long takenInRound;
    private int emptyTakes;
    private long emptySince;

    @Override
    protected void doPut(Event event) {
      throw new ChannelException("a sink cannot put events");
    }

    @Override
    protected Event doTake() throws InterruptedException {
      synchronized (lock) {
        checkRound();
        if (untaken.isEmpty() && !mayCommitFirst()) {
          awaitEvent();
          checkRound();
        }
        Slot slot = untaken.poll();
        if (slot == null) {
          return null;
        }
        slots.add(slot);
        takenInRound = round;
        emptyTakes = 0;
        taken++;
        takes++;
        return slot.event;
      }
    }

    /** Most sinks commit what they have when a take finds nothing, at once or after a short loop. */
    private boolean mayCommitFirst() {
      if (slots.isEmpty() && !closed) {
        return false;
      }
      if (emptyTakes == 0) {
        emptySince = System.nanoTime();
      }
      emptyTakes++;
      return emptyTakes < MOST_EMPTY_TAKES && System.nanoTime() - emptySince < MOST_EMPTY_NANOS;
    }

    private void awaitEvent() throws InterruptedException {
      if (closed) {
        throw new ChannelException("the agent is stopping");
      }
      if (!slots.isEmpty()) {
        wantsMore = true;
        lock.notifyAll();
      }
      long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(KEEP_ALIVE_MILLIS);
      while (untaken.isEmpty() && !closed && System.nanoTime() < deadline) {
        TimeUnit.NANOSECONDS.timedWait(lock, deadline - System.nanoTime());
      }
    }

    private boolean isStale() {
      return !slots.isEmpty() && takenInRound != round;
    }

    private void checkRound() {
      if (isStale()) {
        throw new ChannelException("the agent has taken this transaction's events back");
      }
    }

    @Override
    protected void doCommit() {
      synchronized (lock) {
        checkRound();
        for (Slot slot : slots) {
          slot.committed = true;
        }
        taken -= slots.size();
        wantsMore = wantsMore && taken > 0;
        if (untaken.isEmpty()) {
          lock.notifyAll();
        }
      }
    }

    @Override
    protected void doRollback() {
      synchronized (lock) {
        if (!slots.isEmpty() && !isStale()) {
          fail(SinkHost.ROLLED_BACK);
        }
      }
    }
  }
}
