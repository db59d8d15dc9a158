package weirtest;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** A producer that is replaced after any failure. Its own retries, of EndTxn too, are left as they are. */
final class Sender {
  /** For the calls that take no time limit, or can overrun it. */
  private static final ExecutorService BACKGROUND = Executors.newCachedThreadPool();

  private final Options options;
  private KafkaProducer<String, String> producer;
  private boolean inTransaction;
  /** A call failed inside the open transaction, so the producer is good for one abort and no more. */
  private boolean spoiled;

  Sender(Options options) {
    this.options = options;
  }

  void begin() throws Exception {
    if (inTransaction) throw new IllegalStateException("a transaction is already open");
    guarded(() -> {
      if (producer == null) producer().initTransactions();
      producer.beginTransaction();
      return null;
    });
    inTransaction = true;
  }

  Long send(Place to, List<String> values) throws Exception {
    return guarded(() -> {
      KafkaProducer<String, String> sender = producer();
      List<Future<RecordMetadata>> acks = new ArrayList<>();
      for (String value : values) acks.add(sender.send(new ProducerRecord<>(to.topic(), to.partition(), null, value)));
      BACKGROUND.submit(sender::flush);
      for (var ack : acks) ack.get(options.callTimeoutMs() + options.requestTimeoutMs(), TimeUnit.MILLISECONDS);
      RecordMetadata first = acks.get(0).get();
      return first.hasOffset() ? first.offset() : null;
    });
  }

  void sendOffsets(Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) throws Exception {
    requireTransaction();
    guarded(() -> {
      producer.sendOffsetsToTransaction(offsets, group);
      return null;
    });
  }

  void end(boolean commit) throws Exception {
    requireTransaction();
    inTransaction = false;
    guarded(() -> {
      if (commit) producer.commitTransaction();
      else producer.abortTransaction();
      return null;
    });
    if (spoiled) discard();
  }

  /** Closing can block for ever, whatever limit it is given (KAFKA-17734). */
  void discard() {
    KafkaProducer<String, String> old = producer;
    if (old != null) BACKGROUND.submit(() -> old.close(Duration.ZERO));
    producer = null;
    inTransaction = false;
    spoiled = false;
  }

  private void requireTransaction() {
    if (!inTransaction) throw new IllegalStateException("no transaction is open");
  }

  private <T> T guarded(Callable<T> work) throws Exception {
    try {
      return work.call();
    } catch (Exception error) {
      if (inTransaction) spoiled = true;
      else discard();
      throw error;
    }
  }

  private KafkaProducer<String, String> producer() {
    if (producer == null) {
      producer = new KafkaProducer<>(options.forProducer(), new StringSerializer(), new StringSerializer());
    }
    return producer;
  }
}
