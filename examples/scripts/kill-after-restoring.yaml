# Kills Kafka Streams once so that it restores its state, and again before its first commit.
version: 1
steps:
  - { wait: { output: true }, within: 180 }
  - name: { all: streams }
  - { inject: "kill:all", for: 5 }
  - { wait: { log: "State transition from REBALANCING to RUNNING", on: all }, within: 120 }
  - sleep: 8
  - { inject: "kill:all", for: 1 }
  - { wait: { output: true }, within: 180 }
