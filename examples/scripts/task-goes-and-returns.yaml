# One Kafka Streams instance takes the other's tasks, gives them back, and takes them again.
version: 1
steps:
  - { wait: { output: true }, within: 180 }
  - { inject: "kill:streams2", for: 15 }
  - { wait: { log: "State transition from REBALANCING to RUNNING", on: streams2 }, within: 120 }
  - sleep: 15
  - { inject: "kill:streams2", for: 15 }
