/** Small pipeline histories, written out by hand. All inputs have the key "a" and go to partition 0. */

export const input = (id, amount = 1, time = 0) => [id, "a", amount, time];

/**
 * `stored` gives the ids in the input topic, and defaults to those of `inputs`. `failed` and `unsure` are sent too.
 * `outputs` are read from partition 0, unless it is a map of partitions. `endings` gives the outcome of a last step.
 */
export function historyOf(job, { inputs, failed = [], unsure = [], stored, outputs, endings = {} }) {
  const events = [];
  function perform(operation, type = "ok", completion = {}) {
    const process = events.length;
    events.push({ type: "invoke", process, ...operation }, { type, process, ...operation, ...completion });
  }
  const step = (f) => endings[f] === null || perform({ f }, endings[f], { error: endings[f] && "it went wrong" });
  const numbered = (records) => records.map((record, offset) => [offset, record]);
  const keyed = (record) => (typeof record === "object" ? { key: "a", ...record } : record);

  for (const [type, tuples] of Object.entries({ ok: inputs, fail: failed, info: unsure })) {
    for (const tuple of tuples) perform({ f: "send", partition: 0, value: [tuple] }, type);
  }
  const partitions = Object.entries(Array.isArray(outputs) ? { 0: outputs } : outputs);
  const value = Object.fromEntries(partitions.map(([partition, records]) => [partition, numbered(records.map(keyed))]));
  perform({ f: "read-output" }, "ok", { value });
  step("recover");
  step("flush");
  perform({ f: "read-input" }, "ok", { value: { 0: numbered(stored ?? [...inputs.map(([id]) => id), "flush"]) } });
  step("end-output");
  step("end-input");
  const options = { job, windowMs: 10, latenessMs: 10 };
  const header = { format: "weirtest-history", version: 1, workload: "pipeline", faults: [], options };
  return [header, ...events.map((event, index) => ({ time: index * 1e6, ...event }))];
}
