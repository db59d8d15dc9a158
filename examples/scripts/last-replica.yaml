# The last replica standing (KIP-966). The leader is left alone in sync, and then loses what it had not synced, while
# its followers keep all that was acknowledged. It needs controllers on nodes of their own, and root for the power cut.
version: 1
steps:
  - wait: { writes: 30 }
  - name: { last: leader, intact: followers }
  - wait: { in-sync: 3 }
  - wait: { partition-writes: 20 }
  - inject: partition:intact/last
  - wait: { in-sync: last }
  - inject: power:last
  - wait: { listed: intact }
  - heal: all
  - wait: { in-sync: 3 }
    within: 120
  - wait: { partition-writes: 5 }
