package weirtest;

import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import weirtest.Topics.Input;

/**
 * Flink's checkpoints hold no watermark, so after a recovery a late input opens a window that has already been fired
 * and dropped. This operator keeps the watermark in its state, and never lets it go back.
 */
final class RememberedWatermark extends AbstractStreamOperator<Input> implements OneInputStreamOperator<Input, Input> {
  private transient ListState<Long> state;
  private long highest = Long.MIN_VALUE;
  private long emitted = Long.MIN_VALUE;

  static KeyedStream<Input, String> on(KeyedStream<Input, String> inputs) {
    var guarded = inputs.transform("watermark", inputs.getType(), new RememberedWatermark()).uid("watermark");
    return DataStreamUtils.reinterpretAsKeyedStream(guarded, Input::key);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    // Every subtask gets the values of all, since a rescale moves keys between them.
    state = context.getOperatorStateStore().getUnionListState(new ListStateDescriptor<>("watermark", Long.class));
    for (long watermark : state.get()) highest = Math.max(highest, watermark);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    state.update(List.of(highest));
  }

  @Override
  public void processElement(StreamRecord<Input> record) {
    catchUp();
    output.collect(record);
  }

  @Override
  public void processWatermark(Watermark watermark) {
    highest = Math.max(highest, watermark.getTimestamp());
    catchUp();
  }

  private void catchUp() {
    if (emitted == highest) return;
    emitted = highest;
    output.emitWatermark(new Watermark(highest));
  }
}
