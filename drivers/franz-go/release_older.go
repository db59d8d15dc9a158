//go:build before_1_22

package main

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// In 1.20 a commit waits for a heartbeat of the producer's own group, which this driver's producer never joins.
const hasTransactions = false

// Releases before 1.22 hide KIP-848 behind this key.
func serverSideBalancer() kgo.Opt {
	return kgo.WithContext(context.WithValue(context.Background(), "opt_in_kafka_next_gen_balancer_beta", true))
}

// 1.20 has no such option, so this one changes nothing.
func retryEarlyClose() kgo.Opt { return kgo.DisableClientMetrics() }
