# Kills, pauses and cuts off one broker at a time, and lets the clients work in between, however slow the machine is.
version: 1
steps:
  - { wait: { writes: 200 }, within: 180 }
  - { inject: "kill:coordinator", for: 5 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 200 }, within: 180 }
  - { inject: "pause:coordinator", for: 8 }
  - { wait: { writes: 200 }, within: 180 }
  - { inject: "partition:coordinator/broker", for: 8 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 200 }, within: 180 }
  - { inject: "kill:leader", for: 5 }
  - { wait: { in-sync: 3 }, within: 180 }
  - { wait: { writes: 600 }, within: 180 }
