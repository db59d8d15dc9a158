//go:build !before_1_22

package main

import "github.com/twmb/franz-go/pkg/kgo"

const hasTransactions = true

func serverSideBalancer() kgo.Opt { return kgo.ServerSideBalancer() }
