package weirtest;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The options of an open call, and what they mean in the Java client's terms. */
record Options(
    String clientId,
    List<String> bootstrap,
    String groupId,
    String transactionalId,
    int acks,
    boolean idempotence,
    String isolation,
    String offsetReset,
    boolean autoCommit,
    int transactionTimeoutMs,
    int requestTimeoutMs,
    int callTimeoutMs,
    int sessionTimeoutMs,
    int maxPollRecords,
    int partitionFetchBytes,
    short replicationFactor,
    Map<String, String> set,
    boolean wholeRecords,
    Integer maxBatchBytes,
    boolean keepProducer,
    Tls tls,
    Sasl sasl) {

  record Tls(String ca, String cert, String key) {}

  record Sasl(String mechanism, String username, String password) {}

  /** Keeps the values of one send in one batch. The flush that follows them ends the wait at once. */
  private static final int LINGER_MS = 100;

  Options {
    if (set == null) set = Map.of();
  }

  /** The library would only log a key that it does not know. */
  void checkSettings() {
    Set<String> known = new HashSet<>(ProducerConfig.configNames());
    known.addAll(ConsumerConfig.configNames());
    known.addAll(AdminClientConfig.configNames());
    for (String key : set.keySet()) {
      if (!known.contains(key)) throw new IllegalArgumentException("there is no setting " + key);
    }
    // The lists of settings are checked with no client made, so nothing connects to this address.
    Map<String, Object> filler = Map.of(
        "bootstrap.servers", "127.0.0.1:1",
        "key.serializer", ByteArraySerializer.class,
        "value.serializer", ByteArraySerializer.class,
        "key.deserializer", ByteArrayDeserializer.class,
        "value.deserializer", ByteArrayDeserializer.class);
    Map<String, Object> producer = forProducer();
    producer.putAll(filler);
    new ProducerConfig(producer);
    Map<String, Object> consumer = forConsumer();
    consumer.putAll(filler);
    new ConsumerConfig(consumer);
  }

  Duration callTimeout() {
    return Duration.ofMillis(callTimeoutMs);
  }

  Map<String, Object> forAdmin() {
    Map<String, Object> config = common();
    config.put("default.api.timeout.ms", callTimeoutMs);
    return withSettings(config, AdminClientConfig.configNames());
  }

  Map<String, Object> forProducer() {
    Map<String, Object> config = common();
    config.put("acks", String.valueOf(acks));
    config.put("enable.idempotence", idempotence);
    config.put("linger.ms", wholeRecords ? 0 : LINGER_MS);
    if (maxBatchBytes != null) config.put("max.request.size", maxBatchBytes);
    config.put("max.block.ms", callTimeoutMs);
    config.put("delivery.timeout.ms", callTimeoutMs + LINGER_MS);
    if (transactionalId != null) {
      config.put("transactional.id", transactionalId);
      config.put("transaction.timeout.ms", transactionTimeoutMs);
    }
    return withSettings(config, ProducerConfig.configNames());
  }

  Map<String, Object> forConsumer() {
    Map<String, Object> config = common();
    config.put("default.api.timeout.ms", callTimeoutMs);
    config.put("group.id", groupId);
    config.put("isolation.level", isolation);
    // A deposed leader says that committed offsets are out of range, and a reset would rewind in silence.
    config.put("auto.offset.reset", "none");
    config.put("enable.auto.commit", autoCommit);
    config.put("auto.commit.interval.ms", 1000);
    config.put("allow.auto.create.topics", false);
    // Under KIP-848 these are the broker's to choose.
    if (!"consumer".equalsIgnoreCase(set.get("group.protocol"))) {
      config.put("session.timeout.ms", sessionTimeoutMs);
      config.put("heartbeat.interval.ms", sessionTimeoutMs / 10);
    }
    config.put("max.poll.interval.ms", sessionTimeoutMs + callTimeoutMs);
    config.put("max.poll.records", maxPollRecords);
    config.put("max.partition.fetch.bytes", partitionFetchBytes);
    // A waiting fetch holds up the next one to that broker, which may be for a new assignment.
    config.put("fetch.max.wait.ms", Math.min(100, requestTimeoutMs / 2));
    return withSettings(config, ConsumerConfig.configNames());
  }

  private Map<String, Object> withSettings(Map<String, Object> config, Set<String> names) {
    set.forEach((key, value) -> {
      if (names.contains(key)) config.put(key, value);
    });
    return config;
  }

  private Map<String, Object> common() {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", bootstrap);
    config.put("client.id", clientId);
    config.put("request.timeout.ms", requestTimeoutMs);
    config.put("socket.connection.setup.timeout.ms", requestTimeoutMs);
    config.put("socket.connection.setup.timeout.max.ms", callTimeoutMs);
    config.put("retry.backoff.ms", 20);
    config.put("retry.backoff.max.ms", 400);
    config.put("reconnect.backoff.max.ms", 400);
    config.put("metric.reporters", "");
    config.put("enable.metrics.push", false);
    config.put("security.protocol", (sasl == null ? "" : "SASL_") + (tls == null ? "PLAINTEXT" : "SSL"));
    if (tls != null && tls.ca() != null) {
      config.put("ssl.truststore.type", "PEM");
      config.put("ssl.truststore.certificates", tls.ca());
    }
    if (tls != null && tls.cert() != null) {
      config.put("ssl.keystore.type", "PEM");
      config.put("ssl.keystore.certificate.chain", tls.cert());
      config.put("ssl.keystore.key", tls.key());
    }
    if (sasl != null) {
      String module = sasl.mechanism().equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
      config.put("sasl.mechanism", sasl.mechanism());
      config.put(
          "sasl.jaas.config",
          "org.apache.kafka.common.security.%s required username=%s password=%s;"
              .formatted(module, quote(sasl.username()), quote(sasl.password())));
    }
    return config;
  }

  private static String quote(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
