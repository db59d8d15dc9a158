package main

import "github.com/twmb/franz-go/pkg/kgo"

// The parts of a whole record. JSON writes bytes in base64, and none as null.
type parts struct {
	Key     []byte   `json:"key"`
	Value   []byte   `json:"value"`
	Headers []header `json:"headers"`
}

type header struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

type outgoing struct {
	place
	parts
}

// What became of one record of a sendRecords call.
type outcome struct {
	Offset *int64 `json:"offset,omitempty"`
	Error  string `json:"error,omitempty"`
}

type textEntry struct {
	Offset int64  `json:"offset"`
	Value  string `json:"value"`
}

type wholeEntry struct {
	Offset int64 `json:"offset"`
	parts
}

func (o outgoing) toProduce() *kgo.Record {
	record := &kgo.Record{Topic: o.Topic, Partition: o.Partition, Key: o.Key, Value: o.Value}
	for _, each := range o.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: each.Name, Value: each.Value})
	}
	return record
}

func entryOf(record *kgo.Record, isWhole bool) any {
	if !isWhole {
		return textEntry{record.Offset, string(record.Value)}
	}
	entry := wholeEntry{record.Offset, parts{Key: record.Key, Value: record.Value}}
	for _, each := range record.Headers {
		entry.Headers = append(entry.Headers, header{each.Key, each.Value})
	}
	return entry
}
