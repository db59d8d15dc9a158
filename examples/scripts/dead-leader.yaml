# Keeps a leader down for long enough that a client which waits for it shows. Run it with --max-outage 15 or less.
version: 1
steps:
  - wait: { writes: 100 }
  - inject: kill:leader
    for: 30
  - wait: { partition-writes: 10 }
