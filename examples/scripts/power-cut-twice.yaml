# Cuts the power of every node, and then that of a partition's leader alone.
version: 1
steps:
  - wait: { writes: 150 }
    within: 300
  - inject: power:all
  - heal: all
  - &work { wait: { writes: 100 }, within: 300 }
  - &whole { wait: { in-sync: 3 }, within: 300 }
  - { inject: "power:leader", for: 5 }
  - *work
  - *whole
