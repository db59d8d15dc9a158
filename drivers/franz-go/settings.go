package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// franz-go is set up by calls and has no keys, so --client-set takes the Java client's names for them.
type setting struct {
	// Whether only a member of a group may have it.
	isForMember bool
	parse       func(text string) ([]kgo.Opt, error)
}

var settings = map[string]setting{
	"batch.size":                            {parse: number[int32](kgo.ProducerBatchMaxBytes)},
	"client.rack":                           {parse: text(kgo.Rack)},
	"compression.type":                      {parse: choice(codecs)},
	"delivery.timeout.ms":                   {parse: span(kgo.RecordDeliveryTimeout)},
	"fetch.max.bytes":                       {parse: number[int32](kgo.FetchMaxBytes)},
	"fetch.max.wait.ms":                     {parse: span(kgo.FetchMaxWait)},
	"fetch.min.bytes":                       {parse: number[int32](kgo.FetchMinBytes)},
	"linger.ms":                             {parse: span(kgo.ProducerLinger)},
	"max.in.flight.requests.per.connection": {parse: number[int](kgo.MaxProduceRequestsInflightPerBroker)},
	"max.partition.fetch.bytes":             {parse: number[int32](kgo.FetchMaxPartitionBytes)},
	"metadata.max.age.ms":                   {parse: span(kgo.MetadataMaxAge)},
	"retries":                               {parse: number[int](kgo.RecordRetries)},
	"group.instance.id":                     {true, text(kgo.InstanceID)},
	"group.protocol":                        {true, choice(map[string][]kgo.Opt{"classic": nil, "consumer": {serverSideBalancer()}})},
	"heartbeat.interval.ms":                 {true, span(kgo.HeartbeatInterval)},
	"partition.assignment.strategy":         {true, choice(balancers)},
	"session.timeout.ms":                    {true, span(kgo.SessionTimeout)},
}

var codecs = map[string][]kgo.Opt{
	"none":   {kgo.ProducerBatchCompression(kgo.NoCompression())},
	"gzip":   {kgo.ProducerBatchCompression(kgo.GzipCompression())},
	"snappy": {kgo.ProducerBatchCompression(kgo.SnappyCompression())},
	"lz4":    {kgo.ProducerBatchCompression(kgo.Lz4Compression())},
	"zstd":   {kgo.ProducerBatchCompression(kgo.ZstdCompression())},
}

var balancers = map[string][]kgo.Opt{
	"range":              {kgo.Balancers(kgo.RangeBalancer())},
	"roundrobin":         {kgo.Balancers(kgo.RoundRobinBalancer())},
	"sticky":             {kgo.Balancers(kgo.StickyBalancer())},
	"cooperative-sticky": {kgo.Balancers(kgo.CooperativeStickyBalancer())},
}

// The options that --client-set asks for. They come last, and so win over the driver's own.
func (o options) chosen(isMember bool) (all []kgo.Opt, err error) {
	for _, key := range slices.Sorted(maps.Keys(o.Set)) {
		known, exists := settings[key]
		if !exists {
			return nil, fmt.Errorf("there is no setting %s; it has %s", key, listed(settings))
		}
		opts, err := known.parse(o.Set[key])
		if err != nil {
			return nil, fmt.Errorf("%s %w", key, err)
		}
		if isMember || !known.isForMember {
			all = append(all, opts...)
		}
	}
	return all, nil
}

func (o options) checkSettings() error {
	if o.Set["group.protocol"] == "consumer" && o.Set["partition.assignment.strategy"] == "roundrobin" {
		return fmt.Errorf("with roundrobin, franz-go would fall back to the classic protocol")
	}
	// Validating needs an address, and does not connect to it.
	o.Bootstrap = []string{"127.0.0.1:1"}
	for isMember, own := range map[bool][]kgo.Opt{false: o.forProducer(), true: o.forMember()} {
		all, err := o.complete(isMember, own)
		if err == nil {
			err = kgo.ValidateOpts(all...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type parser = func(string) ([]kgo.Opt, error)

func text[O kgo.Opt](option func(string) O) parser {
	return func(given string) ([]kgo.Opt, error) { return []kgo.Opt{option(given)}, nil }
}

func number[N int | int32, O kgo.Opt](option func(N) O) parser {
	return func(given string) ([]kgo.Opt, error) {
		value, err := strconv.ParseUint(given, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("must be a whole number, and not %q", given)
		}
		return []kgo.Opt{option(N(value))}, nil
	}
}

func span[O kgo.Opt](option func(time.Duration) O) parser {
	return number(func(ms int) O { return option(millis(ms).duration()) })
}

func choice(choices map[string][]kgo.Opt) parser {
	return func(given string) ([]kgo.Opt, error) {
		opts, exists := choices[given]
		if !exists {
			return nil, fmt.Errorf("must be one of %s, and not %q", listed(choices), given)
		}
		return opts, nil
	}
}

func listed[T any](byName map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}
