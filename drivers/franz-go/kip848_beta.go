//go:build before_1_22

package main

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Releases before 1.22 hide KIP-848 behind this key.
func serverSideBalancer() kgo.Opt {
	return kgo.WithContext(context.WithValue(context.Background(), "opt_in_kafka_next_gen_balancer_beta", true))
}
