version: 1
steps:
  - wait: { writes: 5 }
  - name: { old: leader, both: [agent1, agent2] }
  - inject: partition:old
  - inject: partition:both/store
    within: 10
  - sleep: 0.2
  - heal: all
  - inject: kill:old
  - wait: { leader: agent }
  - wait: { partition-writes: 2 }
    within: 30
  - heal: kill:old
  - wait: { log: holds lease \d+, on: coordinator }
  - wait: { ready: old }
  - wait: { listed: agent }
  - wait: { in-sync: 1 }
  - inject: pause:both
    for: 0.3
  - wait: { writes: 20 }
