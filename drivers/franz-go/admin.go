package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// The calls that need neither a producer nor a consumer.
type admin struct {
	options options
	client  *kadm.Client
}

type listing func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)

func (a *admin) connected() (*kadm.Client, error) {
	if a.client == nil {
		made, err := a.options.connect()
		if err != nil {
			return nil, err
		}
		a.client = kadm.NewClient(made)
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

func (a *admin) committed(ctx context.Context, places []place) ([]mark, error) {
	marks := []mark{}
	client, err := a.connected()
	if err != nil || len(places) == 0 {
		return marks, err
	}
	// An offset that an open transaction is about to replace would be read too early.
	fetched, err := client.FetchOffsets(kadm.RequireStable(ctx), a.options.GroupID)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return marks, nil
	}
	for _, at := range places {
		found, ok := fetched.Lookup(at.Topic, at.Partition)
		if err = errors.Join(err, found.Err); ok && found.At >= 0 {
			marks = append(marks, mark{at, found.At})
		}
	}
	return marks, err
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
