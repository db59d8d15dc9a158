package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

type millis int64

func (ms millis) duration() time.Duration { return time.Duration(ms) * time.Millisecond }

// The options of an open call, and what they mean in franz-go's terms.
type options struct {
	ClientID             string
	Bootstrap            []string
	GroupID              string
	TransactionalID      string
	Acks                 int
	Idempotence          bool
	Isolation            string
	OffsetReset          string
	AutoCommit           bool
	TransactionTimeoutMs millis
	RequestTimeoutMs     millis
	CallTimeoutMs        millis
	SessionTimeoutMs     millis
	MaxPollRecords       int
	PartitionFetchBytes  int32
	ReplicationFactor    int16
	Set                  map[string]string
	WholeRecords         bool
	MaxBatchBytes        int32
	KeepProducer         bool
	TLS                  *struct{ CA, Cert, Key string }
	SASL                 *struct{ Mechanism, Username, Password string }
}

const (
	// Keeps the values of one send in one batch. ProduceSync ends the wait at once.
	linger       = 100 * time.Millisecond
	fetchWait    = 100 * time.Millisecond
	firstBackoff = 20 * time.Millisecond
	lastBackoff  = 400 * time.Millisecond
)

func (o options) forProducer() []kgo.Opt {
	acks := map[int]kgo.Acks{-1: kgo.AllISRAcks(), 0: kgo.NoAck(), 1: kgo.LeaderAck()}
	chosen := []kgo.Opt{
		kgo.RequiredAcks(acks[o.Acks]),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(linger),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProduceRequestTimeout(o.RequestTimeoutMs.duration()),
	}
	if o.WholeRecords {
		chosen = append(chosen, kgo.ProducerLinger(0))
	}
	if o.MaxBatchBytes > 0 {
		chosen = append(chosen, kgo.ProducerBatchMaxBytes(o.MaxBatchBytes))
	}
	if !o.Idempotence {
		chosen = append(chosen, kgo.DisableIdempotentWrite())
	}
	if o.TransactionalID == "" {
		return chosen
	}
	// Only a member of a group may commit offsets in a transaction. With no topics, this one never joins.
	return append(chosen,
		kgo.TransactionalID(o.TransactionalID),
		kgo.TransactionTimeout(o.TransactionTimeoutMs.duration()),
		kgo.ConsumerGroup(o.GroupID),
	)
}

func (o options) forConsumer() []kgo.Opt {
	isolation, reset := kgo.ReadUncommitted(), kgo.NewOffset().AtEnd()
	if o.Isolation == "read_committed" {
		isolation = kgo.ReadCommitted()
	}
	if o.OffsetReset == "earliest" {
		reset = kgo.NewOffset().AtStart()
	}
	return []kgo.Opt{
		kgo.FetchIsolationLevel(isolation),
		kgo.ConsumeStartOffset(reset),
		// A deposed leader says that committed offsets are out of range, and a reset would rewind in silence.
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxPartitionBytes(o.PartitionFetchBytes),
		kgo.FetchMaxWait(fetchWait),
		// franz-go does not tell its position, and the markers show how far it has come.
		kgo.KeepControlRecords(),
	}
}

func (o options) forMember() []kgo.Opt {
	session := o.SessionTimeoutMs.duration()
	commits := kgo.DisableAutoCommit()
	if o.AutoCommit {
		commits = kgo.AutoCommitInterval(time.Second)
	}
	return append(o.forConsumer(),
		kgo.ConsumerGroup(o.GroupID),
		kgo.SessionTimeout(session),
		kgo.HeartbeatInterval(session/10),
		kgo.RebalanceTimeout(session+o.CallTimeoutMs.duration()),
		kgo.BlockRebalanceOnPoll(),
		commits,
	)
}

func (o options) common() ([]kgo.Opt, error) {
	chosen := []kgo.Opt{
		kgo.SeedBrokers(o.Bootstrap...),
		kgo.ClientID(o.ClientID),
		kgo.DialTimeout(o.RequestTimeoutMs.duration()),
		kgo.RequestTimeoutOverhead(o.RequestTimeoutMs.duration()),
		kgo.RetryTimeout(o.CallTimeoutMs.duration()),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(firstBackoff<<min(tries, 8), lastBackoff) }),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.DisableClientMetrics(),
		retryEarlyClose(),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, func() string {
			return time.Now().Format(time.RFC3339Nano) + " " + o.ClientID + " "
		})),
	}
	if login := o.SASL; login != nil {
		secret := scram.Auth{User: login.Username, Pass: login.Password}
		switch login.Mechanism {
		case "PLAIN":
			chosen = append(chosen, kgo.SASL(plain.Auth{User: login.Username, Pass: login.Password}.AsMechanism()))
		case "SCRAM-SHA-256":
			chosen = append(chosen, kgo.SASL(secret.AsSha256Mechanism()))
		default:
			chosen = append(chosen, kgo.SASL(secret.AsSha512Mechanism()))
		}
	}
	if o.TLS == nil {
		return chosen, nil
	}
	config, err := o.tlsConfig()
	return append(chosen, kgo.DialTLSConfig(config)), err
}

func (o options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if o.TLS.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(o.TLS.CA)) {
			return nil, errors.New("there is no certificate among those to trust")
		}
	}
	if o.TLS.Cert == "" {
		return config, nil
	}
	own, err := tls.X509KeyPair([]byte(o.TLS.Cert), []byte(o.TLS.Key))
	config.Certificates = []tls.Certificate{own}
	return config, err
}

func (o options) complete(isMember bool, own []kgo.Opt) ([]kgo.Opt, error) {
	common, err := o.common()
	if err != nil {
		return nil, err
	}
	chosen, err := o.chosen(isMember)
	return slices.Concat(common, own, chosen), err
}

func (o options) connect(own ...kgo.Opt) (*kgo.Client, error) {
	all, err := o.complete(false, own)
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(all...)
}

func (o options) join(listeners []kgo.Opt) (*kgo.Client, error) {
	all, err := o.complete(true, append(o.forMember(), listeners...))
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(all...)
}
