# The project's own gate: the built-in systems must pass, and the harness must still catch its seeded bugs.
version: 1
name: weirtest
time-budget: 300

defaults:
  seed: 1
  time-limit: 3

cases:
  - name: correct systems
    run: { nemesis: all, time-limit: 6, fault-interval: 1 }
    matrix:
      workload: [queue, abort, pipeline, ordering]

  - name: open transaction served
    run: { bug: stable-offset-off-by-one }
    expect: G1a

  - name: consumer not rewound
    run: { bug: no-rewind }
    expect: poll-skip

  - name: log not synced
    run: { bug: lazy-fsync, time-limit: 5 }
    expect: [lost-write, unseen, missing-from-final-read]
