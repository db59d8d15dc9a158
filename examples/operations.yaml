# Kafka with safe settings under planned work, as in docs/findings.md. Run it with: weirtest suite examples/operations.yaml
version: 1
name: operations
defaults:
  system: kafka
  kafka-version: 3.9.1
  upgrade-to: 4.4.0
  rate: 20
cases:
  - name: an upgrade among moving parts
    run: { nemesis: [upgrade, reassign, elect, join, leave], time-limit: 30 }
  - name: an upgrade and a rolling restart
    run: { client: java, nemesis: [upgrade, restart], time-limit: 15 }
