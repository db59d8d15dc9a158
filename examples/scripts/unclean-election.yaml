# Leaves one replica in sync, lets it take writes, and kills it. With unclean.leader.election.enable=true, a replica
# that lacks those writes becomes the leader. It needs controllers on nodes of their own, and min.insync.replicas=1.
version: 1
steps:
  - wait: { writes: 30 }
  - name: { last: leader, behind: followers }
  - inject: partition:behind/last
  - wait: { in-sync: last }
  - wait: { partition-writes: 20 }
  - inject: kill:last
  - wait: { listed: behind }
  - sleep: 3 # Time for an election, if the cluster allows one.
  - heal: all
  - wait: { in-sync: 3 }
    within: 120
  - wait: { partition-writes: 5 }
