# Changes leaders in three ways, and loses the replies to writes: at first only once, and then until the senders give up.
version: 1
steps:
  - { wait: { writes: 30 }, within: 180 }
  - { inject: "wire:drop-reply/Produce", for: 4 }
  - { wait: { writes: 30 }, within: 180 }
  - inject: wire:drop-reply/Produce
  - { inject: "kill:leader", for: 3 }
  - heal: all
  - { wait: { in-sync: 3 }, within: 180 }
  - { inject: elect, for: 1 }
  - { wait: { writes: 30 }, within: 180 }
  - { inject: "wire:drop-reply/Produce/retries", for: 12 }
  - { wait: { writes: 30 }, within: 180 }
  - { inject: "pause:leader", for: 10 }
  - { wait: { writes: 80 }, within: 180 }
