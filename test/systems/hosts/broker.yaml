# The built-in broker as a system file, with nothing in it that ties it to one kind of host.
version: 1
roles:
  agent:
    ports: [kafka, status]
    folders: &folders { dist: ../../../dist }
    files:
      package.json: &module '{ "type": "module" }'
      config.json: |
        { "role": "agent", "nodeId": {{id}}, "transactionVersion": 2,
          "listen": { "host": "{{listen.kafka.host}}", "port": {{listen.kafka.port}} },
          "status": { "host": "{{listen.status.host}}", "port": {{listen.status.port}} },
          "advertised": { "host": "{{client.kafka.host}}", "port": {{client.kafka.port}} },
          "store": {{#each store}}{ "host": "{{peer.rpc.host}}", "port": {{peer.rpc.port}} }{{/each}},
          "coordinator": {{#each coordinator}}{ "host": "{{peer.rpc.host}}", "port": {{peer.rpc.port}} }{{/each}} }
    command: &command exec node dist/src/systems/builtin-node.js broker "$(cat config.json)"
    ready: kafka
  store: &backEnd
    ports: [rpc, status]
    folders: *folders
    files:
      package.json: *module
      config.json: |
        { "role": "{{node}}",
          "listen": { "host": "{{listen.rpc.host}}", "port": {{listen.rpc.port}} },
          "status": { "host": "{{listen.status.host}}", "port": {{listen.status.port}} } }
    prepare: echo {{node}} > prepared
    command: *command
    ready: { tcp: rpc }
    logs: [prepared]
  coordinator: *backEnd
