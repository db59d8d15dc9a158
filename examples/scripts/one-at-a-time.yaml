# Kills, pauses and cuts off one broker at a time, and lets the clients work in between, however slow the machine is.
version: 1
steps:
  - { wait: { writes: 50 }, within: 180 }
  - { inject: "kill:broker1", for: 5 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 50 }, within: 180 }
  - { inject: "pause:broker2", for: 8 }
  - { wait: { writes: 50 }, within: 180 }
  - { inject: "partition:broker3/broker", for: 8 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 50 }, within: 180 }
  - { inject: "kill:leader", for: 5 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 150 }, within: 180 }
