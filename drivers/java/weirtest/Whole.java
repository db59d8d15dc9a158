package weirtest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Records as the protocol writes them. A whole one has a key and headers, and its bytes are in base64. */
final class Whole {
  record Header(String name, String value) {}

  record Outgoing(String topic, int partition, String key, String value, List<Header> headers) {
    ProducerRecord<byte[], byte[]> toProduce() {
      var made = new ProducerRecord<>(topic, partition, decode(key), decode(value));
      for (Header header : headers) made.headers().add(header.name(), decode(header.value()));
      return made;
    }
  }

  record Entry(long offset, String key, String value, List<Header> headers) {}

  /** What became of one record of a sendRecords call. */
  record Outcome(Long offset, String error) {}

  private Whole() {}

  static Entry entry(ConsumerRecord<byte[], byte[]> read, boolean isWhole) {
    if (!isWhole) return new Entry(read.offset(), null, read.value() == null ? "" : new String(read.value(), UTF_8), null);
    List<Header> headers = new ArrayList<>();
    for (var header : read.headers()) headers.add(new Header(header.key(), encode(header.value())));
    return new Entry(read.offset(), encode(read.key()), encode(read.value()), headers);
  }

  private static byte[] decode(String text) {
    return text == null ? null : Base64.getDecoder().decode(text);
  }

  private static String encode(byte[] bytes) {
    return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
  }
}
