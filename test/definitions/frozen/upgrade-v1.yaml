# Three commands in place of a broker, with each field that is for planned work.
version: 1
settings: { next: "2" }
stopTimeout: 5
roles:
  broker:
    count: 2
    ports: [kafka]
    command: [broker-1, "{{listen.kafka}}"]
    env: { MODE: old, KEPT: "yes" }
    upgrade:
      command: ["broker-{{settings.next}}", "{{listen.kafka}}"]
      env: { MODE: new }
      log: version {{settings.next}}
      features: [metadata.version]
  reserve:
    spare: true
    ports: [kafka]
    command: [broker-1, "{{listen.kafka}}"]
