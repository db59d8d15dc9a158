package weirtest;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Runs inside the job manager, and does what an operator would in a cluster without high availability: whenever no
 * job runs, it submits one from the newest checkpoint or savepoint.
 */
public final class Application {
  private static final int POLL_MS = 200;
  private static final int ANSWER_SECONDS = 25;

  private final Settings settings = Settings.load();
  private final SharedFolder shared = new SharedFolder(settings.text("job.shared"));
  final Checkpoints checkpoints = new Checkpoints(settings.number("rest.port"));
  private volatile JobClient job;

  public static void main(String[] args) throws Exception {
    var application = new Application();
    ControlPort.serve(application, application.settings);
    while (true) {
      application.submit();
      while (!application.hasEnded()) Thread.sleep(POLL_MS);
    }
  }

  int parallelism() throws Exception {
    return shared.parallelism().orElse(settings.number("job.parallelism"));
  }

  /** Holds the lock until the new parallelism is stored, so that the next job has it. */
  synchronized String rescale(int parallelism) throws Exception {
    if (job == null) throw new IllegalStateException("no job runs yet");
    String savepoint = job.stopWithSavepoint(false, null, SavepointFormatType.CANONICAL).get(ANSWER_SECONDS, SECONDS);
    shared.storeParallelism(parallelism);
    return savepoint;
  }

  private synchronized void submit() throws Exception {
    var recovery = new Configuration();
    shared.newestSnapshot().ifPresent(path -> recovery.set(StateRecoveryOptions.SAVEPOINT_PATH, path));
    var env = StreamExecutionEnvironment.getExecutionEnvironment(recovery).setParallelism(parallelism());
    Jobs.build(env, settings);
    job = env.executeAsync(settings.text("job.name"));
    checkpoints.watch(job.getJobID());
  }

  private boolean hasEnded() throws InterruptedException {
    try {
      return job.getJobStatus().get(ANSWER_SECONDS, SECONDS).isGloballyTerminalState();
    } catch (ExecutionException | TimeoutException unanswered) {
      // A pause does this to a job that still runs, and a second job beside it would corrupt the output.
      return false;
    }
  }
}
