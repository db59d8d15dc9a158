package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type rebalance struct {
	Type       string  `json:"type"`
	Partitions []place `json:"partitions"`
}

// Who a consumer is in its group.
type membership struct {
	id         string
	generation int32
}

// Follows the rebalances of one member, which franz-go reports from a goroutine of its own.
type subscription struct {
	topics []string
	mutex  sync.Mutex
	owned  map[place]bool
	log    []rebalance
}

func (s *subscription) listeners() []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumeTopics(s.topics...),
		kgo.OnPartitionsAssigned(s.noting("assigned")),
		kgo.OnPartitionsRevoked(s.noting("revoked")),
		kgo.OnPartitionsLost(s.noting("lost")),
	}
}

func (s *subscription) noting(kind string) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, changed map[string][]int32) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		var places []place
		for topic, partitions := range changed {
			for _, partition := range partitions {
				at := place{topic, partition}
				places = append(places, at)
				if delete(s.owned, at); kind == "assigned" {
					s.owned[at] = true
				}
			}
		}
		if len(places) > 0 {
			s.log = append(s.log, rebalance{kind, places})
		}
	}
}

func (s *subscription) take() []rebalance {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := s.log
	s.log = nil
	return taken
}

// Gives the rest of the log. The member's own last rebalance would come too late for it.
func (s *subscription) end() []rebalance {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.owned) == 0 {
		return slices.Clone(s.log)
	}
	return append(slices.Clone(s.log), rebalance{"revoked", slices.Collect(maps.Keys(s.owned))})
}

func refusalIn(answer *kmsg.OffsetCommitResponse) (err error) {
	for _, topic := range answer.Topics {
		for _, partition := range topic.Partitions {
			err = errors.Join(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}
