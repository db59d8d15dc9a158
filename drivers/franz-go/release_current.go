//go:build !before_1_22

package main

import "github.com/twmb/franz-go/pkg/kgo"

const hasTransactions = true

func serverSideBalancer() kgo.Opt { return kgo.ServerSideBalancer() }

// Behind weirtest's proxy a dead broker accepts and then closes, which the library would take for a lack of TLS.
func retryEarlyClose() kgo.Opt { return kgo.AlwaysRetryEOF() }
