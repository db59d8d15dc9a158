package weirtest;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.flink.api.common.JobID;

/** Turns the statistics of Flink's REST API into those of the control port. */
final class Checkpoints {
  record Checkpoint(
      long id, String kind, boolean completed, long ageMs, long durationMs, long bytes, long inFlightBytes) {}

  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private final HttpClient http = HttpClient.newHttpClient();
  private final int restPort;
  /** The last is the job that runs. Those before it have ended, and are asked once more. */
  private final Deque<JobID> jobs = new ConcurrentLinkedDeque<>();
  private final Set<String> reported = new HashSet<>();

  Checkpoints(int restPort) {
    this.restPort = restPort;
  }

  void watch(JobID job) {
    jobs.add(job);
  }

  boolean anyCompleted() throws IOException, InterruptedException {
    return !jobs.isEmpty() && statistics(jobs.getLast()).getAsJsonObject("counts").get("completed").getAsInt() > 0;
  }

  /** Those that have ended since the last call. */
  synchronized List<Checkpoint> takeNew() throws IOException, InterruptedException {
    List<Checkpoint> found = new ArrayList<>();
    JobID job = jobs.peekFirst();
    if (job == null) return found;
    boolean hasEnded = jobs.size() > 1;
    for (JsonElement element : statistics(job).getAsJsonArray("history")) {
      JsonObject entry = element.getAsJsonObject();
      boolean isOver = !entry.get("status").getAsString().equals("IN_PROGRESS");
      if (isOver && reported.add(job + " " + entry.get("id"))) found.add(describe(entry));
    }
    if (hasEnded) jobs.removeFirst();
    found.sort(Comparator.comparingLong(Checkpoint::id));
    return found;
  }

  private static Checkpoint describe(JsonObject entry) {
    boolean isUnaligned = entry.get("checkpoint_type").getAsString().equals("UNALIGNED_CHECKPOINT");
    return new Checkpoint(
        entry.get("id").getAsLong(),
        entry.get("is_savepoint").getAsBoolean() ? "savepoint" : isUnaligned ? "unaligned" : "aligned",
        entry.get("status").getAsString().equals("COMPLETED"),
        Math.max(0, System.currentTimeMillis() - entry.get("trigger_timestamp").getAsLong()),
        figure(entry, "end_to_end_duration"),
        figure(entry, "state_size"),
        figure(entry, "persisted_data"));
  }

  /** Flink has -1 for what it did not measure. */
  private static long figure(JsonObject entry, String name) {
    return Math.max(0, entry.get(name).getAsLong());
  }

  private JsonObject statistics(JobID job) throws IOException, InterruptedException {
    URI uri = URI.create("http://127.0.0.1:" + restPort + "/jobs/" + job + "/checkpoints");
    var response = http.send(HttpRequest.newBuilder(uri).timeout(TIMEOUT).build(), BodyHandlers.ofString());
    if (response.statusCode() != 200) throw new IOException("Flink answered " + response.body());
    return JsonParser.parseString(response.body()).getAsJsonObject();
  }
}
