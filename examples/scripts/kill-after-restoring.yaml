# Kills Kafka Streams once so that it restores its state, and again before its first commit.
version: 1
steps:
  - { wait: { output: true }, within: 180 }
  - name: { every: streams }
  - { inject: "kill:every", for: 5 }
  - { wait: { log: "State transition from REBALANCING to RUNNING", on: every }, within: 120 }
  - sleep: 8
  - { inject: "kill:every", for: 1 }
  - { wait: { output: true }, within: 180 }
