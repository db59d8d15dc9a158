package main

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type fetched struct {
	place
	Records []any `json:"records"`
}

// Positions that have yet to be looked up.
const (
	atCommitted = -1
	atStart     = -2
)

const leaveTimeout = 500 * time.Millisecond

// A stock consumer. franz-go fixes at its start whether it is in a group, so each change makes a new one.
type reader struct {
	options  options
	admin    *admin
	consumer *kgo.Client
	// Set after a subscribe.
	group *subscription
	// The next offset of each partition, after an assign.
	positions map[place]int64
	// The leader epoch of the record before each position, with which a new consumer checks its leader.
	epochs map[place]int32
	// From subscriptions that have ended.
	rebalances []rebalance
}

func (r *reader) assign(places []place, fromStart bool) {
	positions, epochs := map[place]int64{}, map[place]int32{}
	for _, at := range places {
		if before, stays := r.positions[at]; fromStart {
			positions[at] = atStart
		} else if stays {
			positions[at] = before
			if epoch, known := r.epochs[at]; known {
				epochs[at] = epoch
			}
		} else {
			positions[at] = atCommitted
		}
	}
	if r.group != nil || !maps.Equal(positions, r.positions) {
		r.disconnect()
	}
	r.positions, r.epochs = positions, epochs
}

func (r *reader) subscribe(topics []string) (err error) {
	if r.group != nil && slices.Equal(topics, r.group.topics) {
		return nil
	}
	r.disconnect()
	if len(r.positions) > 0 {
		r.rebalances = append(r.rebalances, rebalance{"revoked", slices.Collect(maps.Keys(r.positions))})
	}
	r.positions = nil
	if len(topics) == 0 {
		return nil
	}
	group := &subscription{topics: topics, owned: map[place]bool{}}
	if r.consumer, err = r.options.join(group.listeners()); err == nil {
		r.group = group
	}
	return err
}

func (r *reader) seek(targets []mark) {
	for _, target := range targets {
		if _, isAssigned := r.positions[target.place]; isAssigned {
			r.positions[target.place] = target.Offset
			delete(r.epochs, target.place)
		}
	}
	if r.consumer != nil {
		r.consumer.SetOffsets(byTopic(targets, withoutEpoch))
	}
}

func (r *reader) poll(ctx context.Context, wait time.Duration) ([]fetched, error) {
	batches := []fetched{}
	if err := r.connectAssigned(ctx); err != nil || r.consumer == nil {
		return batches, err
	}
	// As in the Java client, partitions that a poll has read from stay until the next poll.
	r.consumer.AllowRebalance()
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	fetches := r.consumer.PollRecords(waiting, r.options.MaxPollRecords)
	for record := range fetches.RecordsAll() {
		at := place{record.Topic, record.Partition}
		if r.group == nil {
			r.positions[at] = record.Offset + 1
			r.noteEpoch(at, record.LeaderEpoch)
		}
		if record.Attrs.IsControl() {
			continue
		}
		i := slices.IndexFunc(batches, func(batch fetched) bool { return batch.place == at })
		if i < 0 {
			i, batches = len(batches), append(batches, fetched{place: at})
		}
		batches[i].Records = append(batches[i].Records, entryOf(record, r.options.WholeRecords))
	}
	for _, failure := range fetches.Errors() {
		if errors.Is(failure.Err, context.DeadlineExceeded) {
			continue
		}
		if len(batches) == 0 {
			return nil, failure.Err
		}
		// The records have moved the positions, so the poll must not fail.
		log.Printf("%s: %s:%d: %v", r.options.ClientID, failure.Topic, failure.Partition, failure.Err)
	}
	return batches, nil
}

// A broker that gives its leaders no epochs cannot check one, whatever its batches say.
func (r *reader) noteEpoch(at place, epoch int32) {
	if _, current, err := r.consumer.PartitionLeader(at.Topic, at.Partition); err == nil && current >= 0 {
		r.epochs[at] = epoch
	} else {
		delete(r.epochs, at)
	}
}

func (r *reader) unread(ctx context.Context) ([]place, error) {
	if r.group != nil {
		return nil, errors.New("franz-go does not tell the positions of a subscription")
	}
	if err := r.connectAssigned(ctx); err != nil {
		return nil, err
	}
	ends, err := r.admin.list(ctx, (*kadm.Client).ListEndOffsets, slices.Collect(maps.Keys(r.positions)))
	behind := []place{}
	for _, end := range ends {
		if r.positions[end.place] < end.Offset {
			behind = append(behind, end.place)
		}
	}
	return behind, err
}

func (r *reader) commit(ctx context.Context, offsets []mark) (err error) {
	if r.group == nil {
		return r.admin.commit(ctx, offsets)
	}
	r.consumer.CommitOffsetsSync(ctx, byTopic(offsets, withoutEpoch),
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, answer *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err == nil {
				err = refusalIn(answer)
			}
		})
	return err
}

func (r *reader) membership() membership {
	if r.group == nil {
		return membership{generation: -1}
	}
	id, generation := r.consumer.GroupMetadata()
	return membership{id, generation}
}

func (r *reader) takeRebalances() []rebalance {
	taken := r.rebalances
	r.rebalances = nil
	if r.group != nil {
		taken = append(taken, r.group.take()...)
	}
	return taken
}

// The channel closes when the consumer has left its group.
func (r *reader) disconnect() <-chan struct{} {
	if r.group != nil {
		r.rebalances = append(r.rebalances, r.group.end()...)
	}
	old, gone := r.consumer, make(chan struct{})
	r.consumer, r.group = nil, nil
	go func() {
		defer close(gone)
		if old == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		old.AllowRebalance()
		// A member that cannot leave drops out when its session ends.
		_ = old.LeaveGroupContext(ctx)
		go old.Close()
	}()
	return gone
}

// Outside a group franz-go knows nothing of committed offsets, so they are looked up for it.
func (r *reader) connectAssigned(ctx context.Context) error {
	if r.consumer != nil || len(r.positions) == 0 {
		return nil
	}
	committed, err := r.admin.committed(ctx, r.placesAt(atCommitted))
	if err != nil {
		return err
	}
	r.seek(committed)
	reset := (*kadm.Client).ListEndOffsets
	if r.options.OffsetReset == "earliest" {
		reset = (*kadm.Client).ListStartOffsets
	}
	for unknown, which := range map[int64]listing{atCommitted: reset, atStart: (*kadm.Client).ListStartOffsets} {
		listed, err := r.admin.list(ctx, which, r.placesAt(unknown))
		if err != nil {
			return err
		}
		r.seek(listed)
	}
	var starts []mark
	for at, offset := range r.positions {
		starts = append(starts, mark{at, offset})
	}
	offsets := byTopic(starts, kgo.NewOffset().At)
	for at, epoch := range r.epochs {
		offsets[at.Topic][at.Partition] = offsets[at.Topic][at.Partition].WithEpoch(epoch)
	}
	partitions := kgo.ConsumePartitions(offsets)
	r.consumer, err = r.options.connect(append(r.options.forConsumer(), partitions)...)
	return err
}

func (r *reader) placesAt(position int64) (places []place) {
	for at, each := range r.positions {
		if each == position {
			places = append(places, at)
		}
	}
	return places
}
