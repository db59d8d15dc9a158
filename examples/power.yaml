# The experiments on Kafka behind docs/findings-power.md. Run them as root with: weirtest suite examples/power.yaml
version: 1
name: power
defaults: { system: kafka, time-limit: 90, rate: 50, seed: 1 }
cases:
  - name: all nodes lose their power
    run: { nemesis: "power:all" }
    expect: [lost-write, unseen]
  - name: one node loses its power
    run: { nemesis: "power:one" }
  - name: a flush after every message
    run: { set: { log.flush.interval.messages: 1 } }
    matrix: { nemesis: ["power:all", "power:one"] }

  - name: one damaged disk
    matrix: { nemesis: ["disk:full", "disk:flip", "disk:truncate", "disk:old-copy"] }
