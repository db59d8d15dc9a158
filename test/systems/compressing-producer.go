// Sends a few hundred kilobytes to the topic "t" with each codec, and prints each value.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	for _, codec := range []kgo.CompressionCodec{
		kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		client, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]), kgo.DefaultProduceTopic("t"),
			kgo.ProducerBatchCompression(codec), kgo.ProducerLinger(time.Second))
		if err != nil {
			log.Fatal(err)
		}
		var records []*kgo.Record
		for i := range 1000 {
			value := strings.Repeat(fmt.Sprint(i*i, "-"), 40)
			records = append(records, kgo.StringRecord(value))
			fmt.Println(value)
		}
		if err := client.ProduceSync(context.Background(), records...).FirstErr(); err != nil {
			log.Fatal(err)
		}
		client.Close()
	}
}
