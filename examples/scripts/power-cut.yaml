# Cuts the power of every node just after some writes, and goes on once the system takes writes again.
version: 1
steps:
  - wait: { writes: 30 }
  - inject: power:all
  - heal: all
  - wait: { writes: 100 }
    within: 120
