version: 1
settings:
  greeting: hello
  retries: 3
replicationFactor: 1
startTimeout: 10
recoveryTimeout: 5
roles:
  broker:
    count: 2
    ports: [kafka, gossip]
    image: example/broker:{{settings.retries}}
    env: { NAME: "{{node}}", LEVEL: 2 }
    folders: { shared: . }
    files:
      conf/broker.conf: |
        id={{id}} in {{dir}}
        bind={{listen.kafka.host}} port={{listen.kafka.port}} advertise={{client.kafka}}
        peers={{#each broker}}{{id}}@{{peer.gossip}}{{/each}}
        stores={{#each store " "}}{{node}}={{peer.http}}{{/each}}
        {{settings}}
    command: [broker, --say, "{{settings.greeting}}", 7]
    logs: [gc.log]
  store:
    ports: [http]
    prepare: [echo, "it's {{node}}"]
    command: echo "started in $(basename "$PWD")"
    ready: { http: http, path: /health }
