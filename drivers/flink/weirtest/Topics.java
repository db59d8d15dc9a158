package weirtest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The connector's source and sink, and the records that pass through them. */
public final class Topics {
  private static final Gson JSON = new Gson();

  public record Input(long id, String key, long amount, long time, boolean flush) {}

  public record Output(String key, String json) {
    static Output of(String key, Object value) {
      return new Output(key, JSON.toJson(value));
    }
  }

  static KafkaSource<Input> source(Settings settings) {
    return KafkaSource.<Input>builder()
        .setBootstrapServers(settings.text("job.brokers"))
        .setTopics(settings.text("job.input"))
        .setGroupId(settings.text("job.input") + "-flink")
        .setStartingOffsets(OffsetsInitializer.earliest())
        .setProperties(settings.under("kafka.source."))
        .setValueOnlyDeserializer(new AbstractDeserializationSchema<>(Input.class) {
          @Override
          public Input deserialize(byte[] value) {
            return JSON.fromJson(new String(value, UTF_8), Input.class);
          }
        })
        .build();
  }

  static KafkaSink<Output> sink(Settings settings) {
    String topic = settings.text("job.output");
    boolean isExactlyOnce = settings.text("job.guarantee").equals("exactly-once");
    return KafkaSink.<Output>builder()
        .setBootstrapServers(settings.text("job.brokers"))
        .setDeliveryGuarantee(isExactlyOnce ? DeliveryGuarantee.EXACTLY_ONCE : DeliveryGuarantee.AT_LEAST_ONCE)
        .setTransactionalIdPrefix(topic + "-flink")
        .setKafkaProducerConfig(settings.under("kafka.sink."))
        .setRecordSerializer((output, context, eventTime) ->
            new ProducerRecord<>(topic, output.key().getBytes(UTF_8), output.json().getBytes(UTF_8)))
        .build();
  }
}
