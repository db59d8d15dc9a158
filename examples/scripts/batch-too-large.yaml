# Lowers the size limit under a Kafka Streams job, and kills the job before the limit is raised again.
version: 1
steps:
  - { wait: { output: true }, within: 180 }
  - inject: error:MESSAGE_TOO_LARGE
  - sleep: 6
  - name: { both: streams }
  - inject: kill:both
  - heal: all
  - { wait: { output: true }, within: 180 }
