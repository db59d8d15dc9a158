package weirtest;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A partition as the protocol writes it, with an offset where the call has one. */
record Place(String topic, int partition, Long offset) {
  TopicPartition topicPartition() {
    return new TopicPartition(topic, partition);
  }

  static List<Place> of(Collection<TopicPartition> partitions) {
    return partitions.stream().map(at -> new Place(at.topic(), at.partition(), null)).toList();
  }

  static List<TopicPartition> partitions(List<Place> places) {
    return places.stream().map(Place::topicPartition).toList();
  }

  static Map<TopicPartition, OffsetAndMetadata> offsets(List<Place> places) {
    return places.stream().collect(Collectors.toMap(Place::topicPartition, at -> new OffsetAndMetadata(at.offset())));
  }
}
