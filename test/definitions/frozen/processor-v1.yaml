version: 1
pipeline:
  broker: builtin
  jobs: [pass-through, keyed]
  guarantees: [at-least-once, exactly-once]
  control: control
startTimeout: 200
recoveryTimeout: 7
settings:
  memory: 1g
roles:
  master:
    ports: [control]
    command: [master, "{{listen.control}}", "{{shared}}", "{{pipeline.parallelism}}", "{{pipeline.guarantee}}"]
    ready: { http: control }
  worker:
    count: parallelism
    files:
      job.yaml: |
        job: {{pipeline.job}} from {{pipeline.input}} to {{pipeline.output}} in {{pipeline.partitions}}
        brokers: {{pipeline.brokers}}
        {{settings ": "}}
    command: [worker, job.yaml]
