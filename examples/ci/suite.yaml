# weirtest suite examples/ci/suite.yaml
version: 1
name: nightly
time-budget: 1500

defaults:
  time-limit: 30

cases:
  # Eight runs. Add kafka, or your own system's file, to `system`.
  - name: safety
    matrix:
      system: [builtin]
      workload: [queue, abort]
      nemesis: [[pause, kill], partition]
      seed: [1, 2]

  # A canary: if this passes unnoticed, the gate has gone blind.
  - name: canary
    run: { bug: stable-offset-off-by-one, time-limit: 10, seed: 1 }
    expect: G1a
