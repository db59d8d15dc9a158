version: 1
name: frozen
time-budget: 600
defaults:
  time-limit: 5
  seed: 9
  set: { a: 1, b: 1 }
cases:
  - name: safety
    run: { transactions: false, set: { b: 2 } }
    matrix:
      nemesis: [[pause, kill], none]
      seed: [1, 2]
  - name: canary
    run: { bug: no-rewind }
    expect: [poll-skip, lost-write]
    timeout: 60
