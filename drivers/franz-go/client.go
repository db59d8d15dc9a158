package main

import (
	"context"
	"fmt"
)

// A producer, a consumer and an admin client, each made on first use. One goroutine calls it.
type client struct {
	options options
	admin   *admin
	sender  *sender
	reader  *reader
}

func newClient(o options) *client {
	shared := &admin{options: o}
	return &client{options: o, admin: shared, sender: &sender{options: o}, reader: &reader{options: o, admin: shared}}
}

func (c *client) perform(r request) (any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), (c.options.CallTimeoutMs + r.WaitMs + r.GapMs*millis(len(r.Records))).duration())
	defer cancel()
	switch r.Call {
	case "open":
		_, err := c.options.common()
		return nil, err
	case "createTopic":
		return nil, c.admin.createTopic(ctx, r.Topic, r.PartitionCount)
	case "send":
		return c.sender.send(ctx, place{r.Topic, r.Partition}, r.Values)
	case "sendRecords":
		return c.sender.sendRecords(ctx, r.Records, r.GapMs.duration())
	case "begin":
		return nil, c.sender.begin(ctx)
	case "sendOffsets":
		return nil, c.sender.addOffsets(r.Offsets, c.reader.membership())
	case "commit", "abort":
		return nil, c.sender.end(ctx, r.Call == "commit")
	case "assign":
		c.reader.assign(r.Partitions, r.FromStart)
		return nil, nil
	case "subscribe":
		return nil, c.reader.subscribe(r.Topics)
	case "seek":
		c.reader.seek(r.Offsets)
		return nil, nil
	case "poll":
		return c.reader.poll(ctx, r.WaitMs.duration())
	case "unread":
		return c.reader.unread(ctx)
	case "commitOffsets":
		return nil, c.reader.commit(ctx, r.Offsets)
	case "committedOffsets":
		return c.admin.committed(ctx, r.Partitions)
	case "close":
		c.sender.discard()
		c.admin.close()
		<-c.reader.disconnect()
		return nil, nil
	}
	return nil, fmt.Errorf("unknown call %s", r.Call)
}
