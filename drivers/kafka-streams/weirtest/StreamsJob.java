package weirtest;

import com.google.gson.Gson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.KStream;

/** The pass-through and keyed jobs of docs/pipeline.md, in the plain DSL of Kafka Streams. */
public final class StreamsJob {
  private static final Gson JSON = new Gson();

  record Input(long id, String key, long amount, boolean flush) {}

  record Total(long id, String key, long count, long sum) {}

  /** The arguments are a properties file, the job, the guarantee, and the input and output topics. */
  public static void main(String[] args) throws IOException {
    var settings = new Properties();
    settings.put(
        StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
        args[2].equals("exactly-once") ? StreamsConfig.EXACTLY_ONCE_V2 : StreamsConfig.AT_LEAST_ONCE);
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    try (var file = Files.newBufferedReader(Path.of(args[0]))) {
      settings.load(file);
    }

    var streams = new KafkaStreams(topology(args[1], args[3], args[4]), settings);
    // An instance that has given up would otherwise linger. Ending gets it reported and restarted.
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    streams.start();
  }

  private static Topology topology(String job, String input, String output) {
    var builder = new StreamsBuilder();
    KStream<String, String> inputs = builder
        .<String, String>stream(input)
        .filter((key, value) -> !parse(value).flush())
        .selectKey((key, value) -> parse(value).key());
    (job.equals("keyed") ? totals(inputs) : inputs).to(output);
    return builder.build();
  }

  /** The new key makes this go through a repartition topic, into RocksDB with a changelog. */
  private static KStream<String, String> totals(KStream<String, String> inputs) {
    return inputs
        .groupByKey()
        .aggregate(() -> "{}", (key, value, state) -> {
          Input input = parse(value);
          Total total = JSON.fromJson(state, Total.class);
          return JSON.toJson(new Total(input.id(), key, total.count() + 1, total.sum() + input.amount()));
        })
        .toStream();
  }

  private static Input parse(String value) {
    return JSON.fromJson(value, Input.class);
  }
}
