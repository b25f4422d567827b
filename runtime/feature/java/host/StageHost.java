package flumec.host;

import java.util.ArrayList;
import java.util.List;
import org.apache.flume.Channel;
import org.apache.flume.ChannelSelector;
import org.apache.flume.Event;
import org.apache.flume.conf.Configurables;
import org.apache.flume.interceptor.Interceptor;

/** Runs neighbouring interceptors, and perhaps the selector after them, on the same objects. */
final class StageHost extends Conversation {
  private final List<Step> steps = new ArrayList<>();
  private final List<Channel> channels = new ArrayList<>();
  private ChannelSelector selector;

  private final List<Step.Item> rejected = new ArrayList<>();
  private final List<String> reasons = new ArrayList<>();

  StageHost(String owner, Link link) throws ReflectiveOperationException {
    for (int left = link.readInt(); left > 0; left--) {
      Named<Interceptor.Builder> builder = new Named<>(link, Interceptor.Builder.class);
      builder.instance.configure(builder.context);
      steps.add(new Step(builder.name, builder.instance.build(), link.readStrings()));
    }
    if (link.readBoolean()) {
      Named<ChannelSelector> named = new Named<>(link, ChannelSelector.class);
      for (String name : link.readStrings()) {
        channels.add(new PutChannel(name, null));
      }
      selector = named.instance;
      selector.setChannels(new ArrayList<>(channels));
      Configurables.configure(selector, named.context);
      Pulse.watch(owner, "selector", selector);
    }
    for (Step step : steps) {
      step.interceptor.initialize();
      Pulse.watch(owner, "interceptor " + step.name, step.interceptor);
    }
  }

  @Override
  void call(Link link) {
    boolean singly = link.readBoolean();
    int listSize = link.readInt();
    List<Event> shelved = Shelf.fetch(link.readLong());
    List<Tally> tallies = new ArrayList<>();
    for (int i = 0; i < steps.size(); i++) {
      tallies.add(new Tally(i, link));
    }
    int count = shelved == null ? link.readInt() : shelved.size();

    rejected.clear();
    reasons.clear();
    // Each list passes the whole chain before the next, as in Flume. Its objects then die
    // young, which spares the collector most of its work.
    boolean needsNoList = singly || steps.size() == 1 && steps.get(0).onlyLoops;
    int size = needsNoList ? 1 : listSize;
    for (int start = 0; start < count; start += size) {
      List<Step.Item> items = new ArrayList<>();
      for (int i = start; i < Math.min(start + size, count); i++) {
        items.add(new Step.Item(shelved == null ? link.readEvent() : shelved.get(i), i));
      }
      for (Step.Item item : intercept(items, singly, tallies)) {
        writeKept(link, item);
      }
    }

    link.writeInt(0); // There are no more kept events, or samples among them.
    link.writeInt(rejected.size());
    for (int i = 0; i < rejected.size(); i++) {
      link.writeInt(rejected.get(i).origin);
      link.writeEvent(rejected.get(i).event);
      link.writeString(reasons.get(i));
    }
    for (Tally tally : tallies) {
      link.writeInt(tally.dropped);
      link.writeInt(tally.failed);
    }
  }

  private List<Step.Item> intercept(List<Step.Item> given, boolean singly, List<Tally> tallies) {
    List<Step.Item> items = given;
    for (int i = 0; i < steps.size(); i++) {
      int rejectedBefore = rejected.size();
      List<Step.Item> kept = steps.get(i).run(items, singly, this::reject);
      tallies.get(i).add(items, kept, rejected.subList(rejectedBefore, rejected.size()));
      items = kept;
    }
    return items;
  }

  private void reject(Step.Item item, String reason) {
    rejected.add(item);
    reasons.add(reason);
  }

  /** Writes a 1 and the event, unless the selector throws on it. */
  private void writeKept(Link link, Step.Item item) {
    long required = 0;
    long optional = 0;
    if (selector != null) {
      try {
        required = bitsOf(selector.getRequiredChannels(item.event));
        optional = bitsOf(selector.getOptionalChannels(item.event));
      } catch (Throwable thrown) {
        Main.rethrowOutage(thrown);
        reject(item, "the selector threw " + Main.describe(thrown));
        return;
      }
    }
    link.writeInt(1);
    link.writeInt(item.origin);
    link.writeEvent(item.event);
    if (selector != null) {
      link.writeLong(required);
      link.writeLong(optional);
    }
  }

  private long bitsOf(List<Channel> chosen) {
    long bits = 0;
    for (Channel channel : chosen) {
      int index = channels.indexOf(channel);
      if (index < 0) {
        throw new IllegalArgumentException("it chose " + channel + ", which is not one of the source's channels");
      }
      bits |= 1L << index;
    }
    return bits;
  }

  @Override
  void close() {
    for (Step step : steps) {
      step.interceptor.close();
    }
  }
}
