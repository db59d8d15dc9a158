package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The calls that need neither a producer nor a consumer.
type admin struct {
	options options
	client  *kadm.Client
	raw     *kgo.Client
}

type listing func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)

func (a *admin) connected() (*kadm.Client, error) {
	if a.client == nil {
		made, err := a.options.connect()
		if err != nil {
			return nil, err
		}
		a.client, a.raw = kadm.NewClient(made), made
	}
	return a.client, nil
}

func (a *admin) createTopic(ctx context.Context, topic string, partitionCount int32) error {
	client, err := a.connected()
	if err != nil {
		return err
	}
	forEver := map[string]*string{"retention.ms": new("-1"), "retention.bytes": new("-1")}
	_, err = client.CreateTopic(ctx, partitionCount, a.options.ReplicationFactor, forEver, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	}
	return err
}

func (a *admin) list(ctx context.Context, which listing, places []place) ([]mark, error) {
	client, err := a.connected()
	if err != nil || len(places) == 0 {
		return nil, err
	}
	listed, err := which(client, ctx, topicsOf(places)...)
	if err != nil {
		return nil, err
	}
	var marks []mark
	for _, at := range places {
		found, ok := listed.Lookup(at.Topic, at.Partition)
		if !ok {
			found.Err = kerr.UnknownTopicOrPartition
		}
		if found.Err != nil {
			return nil, fmt.Errorf("%s:%d: %w", at.Topic, at.Partition, found.Err)
		}
		marks = append(marks, mark{at, found.Offset})
	}
	return marks, nil
}

// Waits for the offsets that an open transaction is about to replace.
func (a *admin) committed(ctx context.Context, places []place) ([]mark, error) {
	marks := []mark{}
	if _, err := a.connected(); err != nil {
		return nil, err
	}
	for len(places) > 0 {
		answer, err := a.stableOffsetFetch(places).RequestWith(ctx, a.raw)
		if err == nil {
			err = kerr.ErrorForCode(answer.ErrorCode)
		}
		if errors.Is(err, kerr.GroupIDNotFound) {
			return marks, nil
		} else if err != nil {
			return nil, err
		}
		places = nil
		for _, topic := range answer.Topics {
			for _, found := range topic.Partitions {
				at := place{topic.Topic, found.Partition}
				if err := kerr.ErrorForCode(found.ErrorCode); errors.Is(err, kerr.UnstableOffsetCommit) {
					places = append(places, at)
				} else if err != nil {
					return nil, err
				} else if found.Offset >= 0 {
					marks = append(marks, mark{at, found.Offset})
				}
			}
		}
		if len(places) > 0 {
			time.Sleep(firstBackoff)
		}
	}
	return marks, nil
}

// kadm asks for all of a group's offsets, and that answer leaves out a partition whose first offset is pending.
func (a *admin) stableOffsetFetch(places []place) *kmsg.OffsetFetchRequest {
	ask := kmsg.NewPtrOffsetFetchRequest()
	ask.Group, ask.RequireStable = a.options.GroupID, true
	for _, name := range topicsOf(places) {
		topic := kmsg.NewOffsetFetchRequestTopic()
		topic.Topic = name
		for _, at := range places {
			if at.Topic == name {
				topic.Partitions = append(topic.Partitions, at.Partition)
			}
		}
		ask.Topics = append(ask.Topics, topic)
	}
	return ask
}

func (a *admin) commit(ctx context.Context, marks []mark) error {
	client, err := a.connected()
	if err != nil {
		return err
	}
	var offsets kadm.Offsets
	for _, each := range marks {
		offsets.AddOffset(each.Topic, each.Partition, each.Offset, noLeaderEpoch)
	}
	return client.CommitAllOffsets(ctx, a.options.GroupID, offsets)
}

func (a *admin) close() {
	if a.client != nil {
		go a.client.Close()
	}
}

func topicsOf(places []place) []string {
	var topics []string
	for _, at := range places {
		topics = append(topics, at.Topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
