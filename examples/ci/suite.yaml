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

  # A run with a seeded bug. If its anomaly is not found, the gate has gone blind, and the case fails.
  - name: canary
    run: { bug: stable-offset-off-by-one, time-limit: 10, seed: 1 }
    expect: G1a
