package flumec.host;

import java.util.ArrayList;
import java.util.List;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.channel.BasicChannelSemantics;
import org.apache.flume.channel.BasicTransactionSemantics;
import org.apache.flume.channel.ChannelProcessor;

/** Stands for a channel of the agent, before a selector or a source that asks for one. */
final class PutChannel extends BasicChannelSemantics {
  private final ChannelProcessor processor;

  /** With no processor, the channel is only a name. */
  PutChannel(String name, ChannelProcessor processor) {
    setName(name);
    this.processor = processor;
  }

  @Override
  protected BasicTransactionSemantics createTransaction() {
    if (processor == null) {
      throw new ChannelException("a selector can only choose channels");
    }
    List<Event> events = new ArrayList<>();
    return new BasicTransactionSemantics() {
      @Override
      protected void doPut(Event event) {
        events.add(event);
      }

      @Override
      protected Event doTake() {
        throw new ChannelException("a source cannot take events");
      }

      @Override
      protected void doCommit() {
        processor.processEventBatch(events);
      }

      @Override
      protected void doRollback() {
        events.clear();
      }
    };
  }
}
