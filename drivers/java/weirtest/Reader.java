package weirtest;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A stock consumer, with a log of its rebalances. */
final class Reader implements ConsumerRebalanceListener {
  record Rebalance(String type, List<Place> partitions) {}

  record Fetched(String topic, int partition, List<Whole.Entry> records) {}

  private static final Duration LEAVE_TIMEOUT = Duration.ofMillis(500);

  private final Options options;
  private final List<Rebalance> rebalances = new ArrayList<>();
  /** The assigned partitions that may still be waiting for the group's offset. */
  private final Set<TopicPartition> unplaced = new HashSet<>();
  private KafkaConsumer<byte[], byte[]> consumer;
  private boolean subscribed;

  Reader(Options options) {
    this.options = options;
  }

  void assign(List<TopicPartition> partitions, boolean fromStart) {
    if (subscribed) consumer().unsubscribe();
    subscribed = false;
    Set<TopicPartition> placed = new HashSet<>(consumer().assignment());
    placed.removeAll(unplaced);
    unplaced.clear();
    if (!fromStart) partitions.stream().filter(each -> !placed.contains(each)).forEach(unplaced::add);
    consumer.assign(partitions);
    if (fromStart && !partitions.isEmpty()) consumer.seekToBeginning(partitions);
  }

  void subscribe(List<String> topics) {
    if (!subscribed) {
      note("revoked", consumer().assignment());
      consumer.unsubscribe();
    }
    unplaced.clear();
    consumer.subscribe(topics, this);
    subscribed = !topics.isEmpty();
  }

  void seek(List<Place> targets) {
    for (Place target : targets) {
      TopicPartition partition = target.topicPartition();
      unplaced.remove(partition);
      if (consumer().assignment().contains(partition)) consumer.seek(partition, target.offset());
    }
  }

  List<Fetched> poll(Duration wait) {
    if (!subscribed && consumer().assignment().isEmpty()) return List.of();
    ConsumerRecords<byte[], byte[]> polled = placed(() -> consumer.poll(wait));
    unplaced.removeAll(polled.partitions());
    List<Fetched> fetched = new ArrayList<>();
    for (TopicPartition partition : polled.partitions()) {
      List<Whole.Entry> entries = new ArrayList<>();
      for (var one : polled.records(partition)) entries.add(Whole.entry(one, options.wholeRecords()));
      fetched.add(new Fetched(partition.topic(), partition.partition(), entries));
    }
    return fetched;
  }

  Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    for (TopicPartition partition : consumer().assignment()) {
      positions.put(partition, placed(() -> consumer.position(partition)));
    }
    return positions;
  }

  /** Does what auto.offset.reset would, except for a position that is only said to be out of range. */
  private <T> T placed(Supplier<T> call) {
    while (true) {
      try {
        return call.get();
      } catch (NoOffsetForPartitionException error) {
        reset(error.partitions());
      } catch (LogTruncationException error) {
        if (error.divergentOffsets().isEmpty()) throw error;
        error.divergentOffsets().forEach(consumer::seek);
      } catch (KafkaException error) {
        if (!isUnknownGroup(error) || unplaced.isEmpty()) throw error;
        reset(Set.copyOf(unplaced));
      }
    }
  }

  private void reset(Set<TopicPartition> partitions) {
    if (options.offsetReset().equals("earliest")) consumer.seekToBeginning(partitions);
    else consumer.seekToEnd(partitions);
    unplaced.removeAll(partitions);
  }

  /** Some brokers know a group only once it has offsets. The client does not expect that, and keeps only the text. */
  private static boolean isUnknownGroup(KafkaException error) {
    return String.valueOf(error.getMessage()).endsWith(Errors.GROUP_ID_NOT_FOUND.message());
  }

  void commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
    consumer().commitSync(offsets);
  }

  List<Place> committed(List<TopicPartition> partitions) {
    List<Place> found = new ArrayList<>();
    try {
      consumer().committed(new HashSet<>(partitions)).forEach((at, committed) -> {
        if (committed != null) found.add(new Place(at.topic(), at.partition(), committed.offset()));
      });
    } catch (KafkaException error) {
      if (!isUnknownGroup(error)) throw error;
    }
    return found;
  }

  /** A consumer that has left its group still reports its last generation, which the broker would refuse. */
  @SuppressWarnings("removal")
  ConsumerGroupMetadata group() {
    return subscribed ? consumer.groupMetadata() : new ConsumerGroupMetadata(options.groupId());
  }

  List<Rebalance> takeRebalances() {
    List<Rebalance> taken = List.copyOf(rebalances);
    rebalances.clear();
    return taken;
  }

  @SuppressWarnings("deprecation")
  void close() {
    if (consumer != null) consumer.close(LEAVE_TIMEOUT);
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    note("assigned", partitions);
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    note("revoked", partitions);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    note("lost", partitions);
  }

  private void note(String type, Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) rebalances.add(new Rebalance(type, Place.of(partitions)));
  }

  private KafkaConsumer<byte[], byte[]> consumer() {
    if (consumer == null) {
      consumer = new KafkaConsumer<>(options.forConsumer(), new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }
    return consumer;
  }
}
