// sarama with its default settings. It prints what it saw.
package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/IBM/sarama"
)

var seen = map[string]any{}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type reader struct {
	admin sarama.ClusterAdmin
	stop  func()
}

func (reader) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (reader) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (r reader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	record := <-claim.Messages()
	seen["record"] = []string{string(record.Key), string(record.Value), string(record.Headers[0].Value)}
	seen["state"] = must(r.admin.DescribeConsumerGroups([]string{"g"}))[0].State
	session.MarkMessage(record, "")
	session.Commit()
	r.stop()
	return nil
}

func main() {
	brokers := os.Args[1:]
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest

	producer := must(sarama.NewSyncProducer(brokers, config))
	for _, atMs := range []int64{1000, 2000} {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{
			Topic:     "orders",
			Key:       sarama.StringEncoder("k"),
			Value:     sarama.StringEncoder("one"),
			Headers:   []sarama.RecordHeader{{Key: []byte("trace"), Value: []byte("7")}},
			Timestamp: time.UnixMilli(atMs),
		})
		check(err)
	}
	seen["from 1500 ms"] = must(must(sarama.NewClient(brokers, config)).GetOffset("orders", 0, 1500))

	admin := must(sarama.NewClusterAdmin(brokers, config))
	group := must(sarama.NewConsumerGroup(brokers, "g", config))
	ctx, stop := context.WithCancel(context.Background())
	check(group.Consume(ctx, []string{"orders"}, reader{admin, stop}))
	check(group.Close())
	seen["committed"] = must(admin.ListConsumerGroupOffsets("g", nil)).GetBlock("orders", 0).Offset

	policy := "compact"
	settings := map[string]*string{"cleanup.policy": &policy}
	check(admin.CreateTopic("state", &sarama.TopicDetail{NumPartitions: 2, ReplicationFactor: 1, ConfigEntries: settings}, false))
	seen["settings"] = must(admin.ListTopics())["state"].ConfigEntries
	check(admin.DeleteTopic("state"))
	check(admin.DeleteConsumerGroup("g"))
	seen["groups"] = must(admin.ListConsumerGroups())
	check(json.NewEncoder(os.Stdout).Encode(seen))
}
