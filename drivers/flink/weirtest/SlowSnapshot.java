package weirtest;

import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import weirtest.Topics.Input;

/**
 * Holds each checkpoint up, as a slow store for state would. It is a dead end beside the job, so the sink ends its
 * transaction on time, and then has to wait for the commit.
 */
final class SlowSnapshot implements FilterFunction<Input>, CheckpointedFunction {
  private final int delayMs;

  SlowSnapshot(int delayMs) {
    this.delayMs = delayMs;
  }

  @Override
  public boolean filter(Input input) {
    return false;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
    Thread.sleep(delayMs);
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {}
}
