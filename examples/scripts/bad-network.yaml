# Each fault of the network in turn, on the leader of a busy partition, with work in between.
version: 1
steps:
  - wait: { writes: 30 }
  - inject: packet-loss:leader
    for: 3
  - wait: { partition-writes: 10 }
  - inject: narrow-link:leader
    for: 3
  - wait: { partition-writes: 10 }
  - inject: client-partition:leader
    for: 3
  - wait: { partition-writes: 10 }
