package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A producer that is replaced after any failure, unless it is to be kept. Its own retries, of EndTxn too, are left as they are.
type sender struct {
	options  options
	producer *kgo.Client
	// Set if the producer is transactional.
	session *kgo.GroupTransactSession
	open    *transaction
}

type transaction struct {
	// franz-go sends the offsets only as part of a commit.
	offsets []mark
	member  membership
	// A send has failed, so it must not commit.
	spoiled bool
}

var errNoTransaction = errors.New("no transaction is open")

func (s *sender) begin(ctx context.Context) error {
	if s.open != nil {
		return errors.New("a transaction is already open")
	}
	if err := s.connect(); err != nil {
		return err
	}
	if s.session == nil {
		return errors.New("the client has no transactional id")
	}
	if err := within(ctx, s.session.Begin); err != nil {
		s.discard()
		return err
	}
	s.open = &transaction{}
	return nil
}

func (s *sender) send(ctx context.Context, to place, values []string) (*int64, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: to.Topic, Partition: to.Partition, Value: []byte(value)})
	}
	producer := s.producer
	err := within(ctx, func() error { return producer.ProduceSync(ctx, records...).FirstErr() })
	if err != nil {
		s.sendFailed()
	}
	if err != nil || s.options.Acks == 0 || records[0].Offset < 0 {
		return nil, err
	}
	return &records[0].Offset, nil
}

func (s *sender) sendRecords(ctx context.Context, records []outgoing, gap time.Duration) ([]outcome, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	reports := make([]chan outcome, len(records))
	for i, record := range records {
		if i > 0 {
			time.Sleep(gap)
		}
		reports[i] = make(chan outcome, 1)
		s.producer.Produce(ctx, record.toProduce(), func(sent *kgo.Record, err error) {
			if err != nil {
				reports[i] <- outcome{Error: err.Error()}
			} else if s.options.Acks == 0 || sent.Offset < 0 {
				reports[i] <- outcome{}
			} else {
				reports[i] <- outcome{Offset: &sent.Offset}
			}
		})
	}
	outcomes := make([]outcome, len(records))
	for i, report := range reports {
		outcomes[i] = awaited(ctx, report)
	}
	if slices.ContainsFunc(outcomes, func(each outcome) bool { return each.Error != "" }) {
		s.sendFailed()
	}
	return outcomes, nil
}

func awaited(ctx context.Context, report <-chan outcome) outcome {
	select {
	case known := <-report:
		return known
	case <-ctx.Done():
		if len(report) > 0 {
			return <-report
		}
		return outcome{Error: ctx.Err().Error()}
	}
}

func (s *sender) addOffsets(offsets []mark, member membership) error {
	if s.open == nil {
		return errNoTransaction
	}
	s.open.offsets, s.open.member = append(s.open.offsets, offsets...), member
	return nil
}

func (s *sender) end(ctx context.Context, commit bool) error {
	ending, session := s.open, s.session
	if ending == nil {
		return errNoTransaction
	}
	s.open = nil
	err := within(ctx, func() error {
		// After a failed send, franz-go would commit the rest.
		attempt := kgo.TransactionEndTry(commit && !ending.spoiled)
		committed, err := session.End(kgo.PreTxnCommitFnContext(ctx, ending.fillIn), attempt)
		if err == nil && commit && !committed {
			return errors.New("franz-go aborted the transaction instead")
		}
		return err
	})
	// franz-go's manual says not to go on after End has failed.
	if err != nil || (ending.spoiled && !s.options.KeepProducer) {
		s.discard()
	}
	return err
}

// The session has polled nothing itself, so its request lacks the consumer's offsets and identity.
func (t *transaction) fillIn(commit *kmsg.TxnOffsetCommitRequest) error {
	commit.MemberID, commit.Generation = t.member.id, t.member.generation
	for name, partitions := range byTopic(t.offsets, withoutEpoch) {
		topic := kmsg.NewTxnOffsetCommitRequestTopic()
		topic.Topic = name
		for number, at := range partitions {
			partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
			partition.Partition, partition.Offset = number, at.Offset
			topic.Partitions = append(topic.Partitions, partition)
		}
		commit.Topics = append(commit.Topics, topic)
	}
	return nil
}

// Keeps the deadline itself: franz-go will not give up on a record whose fate it does not know.
func within(ctx context.Context, work func() error) (err error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return err
}

func (s *sender) sendFailed() {
	if s.open != nil {
		s.open.spoiled = true
	} else if !s.options.KeepProducer {
		s.discard()
	}
}

func (s *sender) connect() (err error) {
	if s.producer != nil {
		return nil
	}
	if s.options.TransactionalID == "" {
		s.producer, err = s.options.connect(s.options.forProducer()...)
		return err
	}
	all, err := s.options.complete(false, s.options.forProducer())
	if err != nil {
		return err
	}
	if s.session, err = kgo.NewGroupTransactSession(all...); err == nil {
		s.producer = s.session.Client()
	}
	return err
}

func (s *sender) discard() {
	if s.producer != nil {
		go s.producer.Close()
	}
	s.producer, s.session, s.open = nil, nil, nil
}
