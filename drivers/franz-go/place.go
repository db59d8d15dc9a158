package main

import "github.com/twmb/franz-go/pkg/kgo"

// A partition, as the protocol writes it.
type place struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// An offset in a partition.
type mark struct {
	place
	Offset int64 `json:"offset"`
}

const noLeaderEpoch = -1

func byTopic[T any](marks []mark, of func(offset int64) T) map[string]map[int32]T {
	nested := map[string]map[int32]T{}
	for _, each := range marks {
		if nested[each.Topic] == nil {
			nested[each.Topic] = map[int32]T{}
		}
		nested[each.Topic][each.Partition] = of(each.Offset)
	}
	return nested
}

func withoutEpoch(offset int64) kgo.EpochOffset {
	return kgo.EpochOffset{Epoch: noLeaderEpoch, Offset: offset}
}
