# Cuts the power of every node just after some writes, and goes on until the system has taken writes again.
version: 1
steps:
  - wait: { writes: 50 }
  - inject: power:all
  - heal: all
  - wait: { writes: 100 }
    within: 300
