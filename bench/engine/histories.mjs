const BATCH = 100;
const KEYS = 4;
const WINDOW_MS = 1000;

/** The outputs for one batch of a key's inputs, each with the amount 1, after `before` earlier ones. */
const OUTPUTS = {
  "pass-through": (inputs) => inputs.map(([id, key, amount, time]) => ({ id, key, amount, time })),
  keyed: (inputs, before) => inputs.map(([id, key], i) => ({ id, key, count: before + i + 1, sum: before + i + 1 })),
  window: (inputs) => [
    { key: inputs[0][1], start: inputs[0][3], ids: inputs.map(([id]) => id), count: BATCH, sum: BATCH },
  ],
  salted: (inputs, before) => [
    { key: inputs[0][1], ids: inputs.map(([id]) => id), count: before + BATCH, sum: before + BATCH },
  ],
};

export const JOBS = Object.keys(OUTPUTS);

/** A history in which, if `isBad`, a third of the batches have no output and a third have theirs twice. */
export function* pipelineHistory(job, inputCount, isBad) {
  const options = { job, windowMs: WINDOW_MS, latenessMs: 0 };
  yield { format: "weirtest-history", version: 1, workload: "pipeline", faults: [], options };
  let time = 0;
  function* perform(operation, result) {
    yield { time: time++, type: "invoke", process: 0, ...operation };
    yield { time: time++, type: "ok", process: 0, ...operation, ...result };
  }
  let offset = 0;
  for (let batch = 0; batch < inputCount / BATCH; batch++) {
    const partition = batch % KEYS;
    const inputs = Array.from({ length: BATCH }, (_, i) => [
      batch * BATCH + i + 1,
      `k${partition}`,
      1,
      batch * WINDOW_MS,
    ]);
    yield* perform({ f: "send", partition, value: inputs });
    yield* perform({ f: "read-input" }, { value: { [partition]: inputs.map(([id]) => [id, id]) } });
    const outputs = OUTPUTS[job](inputs, Math.floor(batch / KEYS) * BATCH);
    for (let copy = 0; copy < (isBad ? batch % 3 : 1); copy++) {
      yield* perform({ f: "read-output" }, { value: { [partition]: outputs.map((output) => [offset++, output]) } });
    }
  }
  for (const f of ["recover", "flush", "end-output", "end-input"]) yield* perform({ f });
}
