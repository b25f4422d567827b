package flumec.host;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.flume.Event;

/** Counts what one interceptor does in one call, and writes the samples that a tap wants. */
final class Tally {
  /** Tells a sample from a kept event, which begins with 1. */
  private static final int SAMPLE = 2;

  int dropped;
  int failed;

  private final int step;
  private final Link link;
  private int passedWanted;
  private int droppedWanted;

  /** Reads how many samples are wanted. */
  Tally(int step, Link link) {
    this.step = step;
    this.link = link;
    passedWanted = link.readInt();
    droppedWanted = link.readInt();
  }

  /** Samples are written at once, since the next interceptor may change the objects. */
  void add(List<Step.Item> given, List<Step.Item> kept, List<Step.Item> rejected) {
    int missing = Math.max(given.size() - kept.size() - rejected.size(), 0);
    dropped += missing;
    failed += rejected.size();
    if (passedWanted > 0) {
      passedWanted -= write(kept, passedWanted, false);
    }
    if (droppedWanted > 0 && missing > 0) {
      List<Step.Item> gone = without(without(given, kept), rejected);
      // If more are gone, the class has made events anew, and nothing tells which it dropped.
      if (gone.size() == missing) {
        droppedWanted -= write(gone, droppedWanted, true);
      }
    }
  }

  private static List<Step.Item> without(List<Step.Item> items, List<Step.Item> others) {
    Set<Event> events = Collections.newSetFromMap(new IdentityHashMap<>());
    Set<Integer> origins = new HashSet<>();
    for (Step.Item other : others) {
      events.add(other.event);
      origins.add(other.origin);
    }
    origins.remove(Step.Item.UNKNOWN);
    List<Step.Item> rest = new ArrayList<>(items);
    rest.removeIf(item -> events.contains(item.event) || origins.contains(item.origin));
    return rest;
  }

  private int write(List<Step.Item> items, int limit, boolean areDropped) {
    int count = Math.min(items.size(), limit);
    for (Step.Item item : items.subList(0, count)) {
      link.writeInt(SAMPLE);
      link.writeInt(step);
      link.writeInt(areDropped ? 1 : 0);
      link.writeEvent(item.event);
    }
    return count;
  }
}
