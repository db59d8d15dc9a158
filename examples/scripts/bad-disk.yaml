# Fills the disk of a leader, then puts back an old copy of its data, then flips a bit. It is back in sync before each.
version: 1
steps:
  - &work { wait: { writes: 60 }, within: 300 }
  - name: { victim: leader }
  - { inject: "disk:full/victim", for: 15 }
  - &ready { wait: { ready: victim }, within: 300 }
  - &whole { wait: { in-sync: 3 }, within: 300 }
  - *work
  - { inject: "disk:old-copy/victim", for: 5 }
  - *ready
  - *whole
  - *work
  - { inject: "disk:flip/victim", for: 5 }
