# Too long for CI, at about 30 minutes: weirtest suite .ci/soak.yaml
version: 1
name: soak

cases:
  - name: correct broker
    matrix:
      hosts: [local, netns]
      seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]

  - name: lazy-fsync
    run: { bug: lazy-fsync }
    matrix: &ten { seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] }
    expect: [lost-write, unseen, missing-from-final-read]

  - name: no-dedup
    run: { bug: no-dedup }
    matrix: *ten
    expect: duplicate

  - name: stable-offset-off-by-one
    run: { bug: stable-offset-off-by-one }
    matrix: *ten
    expect: [G1a, G1c-wr]

  - name: forget-open-transaction
    run: { bug: forget-open-transaction }
    matrix: *ten
    expect: torn-transaction
