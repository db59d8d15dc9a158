/** Makes histories of a correct transactional log, whose verdict is known without any checker. */

const LIVE_KEYS = 12;
const POLL_LIMIT = 200;

/** Integers below `limit`, the same ones for the same seed. */
export function seededDraws(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}

/**
 * Yields the events of `operations` concurrent operations, and then of two final reads. With `recorded`, the history is
 * as weirtest writes it: a header, subscriptions that rebalance, offset commits and marked final reads.
 */
export function* healthyHistory({ seed = 1, operations, clients = 8, writesPerKey = 1024, recorded = false }) {
  const draw = seededDraws(seed);
  const partitions = [];
  const newKey = () => partitions.push({ entries: [], sent: 0, groupOffset: null }) - 1;
  const liveKeys = Array.from({ length: LIVE_KEYS }, newKey);
  const pickKey = () => liveKeys[Math.min(draw(LIVE_KEYS), draw(LIVE_KEYS), draw(LIVE_KEYS))];
  let [index, time, left, nextProcess] = [0, 0, operations, clients];
  const stamp = (type, process, operation) => {
    time += 1000 + draw(400_000);
    return { index: index++, time, type, process, ...operation };
  };

  function planStep() {
    if (draw(2) === 0) return ["poll"];
    const key = pickKey();
    const value = ++partitions[key].sent;
    if (value === writesPerKey) liveKeys[liveKeys.indexOf(key)] = newKey();
    return ["send", key, value];
  }

  function poll(positions) {
    const result = {};
    for (let [key, offset] of positions) {
      const { entries } = partitions[key];
      const records = [];
      for (; offset < entries.length && entries[offset].txn.isDecided && records.length < POLL_LIMIT; offset++) {
        const { txn, value } = entries[offset];
        if (txn.commits && value !== undefined) records.push([offset, value]);
      }
      positions.set(key, offset);
      if (records.length > 0) result[key] = records;
    }
    return ["poll", result];
  }

  /** Yields undefined wherever another client may take a turn. */
  function* transaction(process, positions) {
    const plan = Array.from({ length: 1 + draw(4) }, planStep);
    const f = new Set(plan.map(([kind]) => kind)).size > 1 ? "txn" : plan[0][0];
    yield stamp("invoke", process, { f, value: plan });
    const type = draw(100) === 0 ? "info" : draw(25) === 0 ? "fail" : "ok";
    const txn = { isDecided: false, commits: type === "ok" || (type === "info" && draw(2) === 0) };
    const done = { f, value: [], ...(type !== "ok" && { error: type === "fail" ? "aborted" : "timed out" }) };
    if (recorded && draw(16) === 0) {
      const [key] = positions.keys();
      positions.set(key, partitions[key].groupOffset ?? 0);
      done["rebalance-log"] = ["revoked", "assigned"].map((change) => ({ type: change, keys: [key] }));
    }
    const moved = new Map(positions);
    for (const [kind, key, value] of plan) {
      if (kind === "poll") done.value.push(poll(moved));
      else done.value.push([kind, key, [partitions[key].entries.push({ txn, value }) - 1, value]]);
      yield;
    }
    txn.isDecided = true;
    for (const key of new Set(plan.flatMap((step) => step.slice(1, 2)))) partitions[key].entries.push({ txn });
    const offsets = [...moved].filter(([key, offset]) => offset > positions.get(key));
    if (recorded && offsets.length > 0) done["offset-commit"] = { group: "g", offsets: Object.fromEntries(offsets) };
    for (const [key, offset] of txn.commits ? offsets : []) {
      partitions[key].groupOffset = offset;
      positions.set(key, offset);
    }
    yield;
    yield stamp(type, process, done);
    return type;
  }

  function* instant(process, operation, outcome = {}) {
    yield stamp("invoke", process, operation);
    yield stamp("ok", process, { ...operation, ...outcome });
  }

  function* client(firstProcess) {
    let [process, positions] = [firstProcess, new Map()];
    while (left-- > 0) {
      if (positions.size === 0 || draw(64) === 0) {
        const keys = [...new Set([pickKey(), pickKey(), pickKey()])];
        positions = new Map(keys.map((key) => [key, positions.get(key) ?? partitions[key].groupOffset ?? 0]));
        yield* instant(process, { f: recorded ? "subscribe" : "assign", value: keys });
      } else if ((yield* transaction(process, positions)) === "info") [process, positions] = [nextProcess++, new Map()];
    }
  }

  function* finalRead(process, via) {
    const keys = [...partitions.keys()];
    const marks = recorded && { "final-read?": true, via };
    yield* instant(process, { f: "assign", value: keys, "seek-to-beginning?": true, ...marks });
    for (const key of keys) {
      for (const positions = new Map([[key, 0]]); positions.get(key) < partitions[key].entries.length; ) {
        yield* instant(process, { f: "poll", value: [["poll"]] }, { value: [poll(positions)] });
      }
    }
    if (recorded) yield* instant(process, { f: "end-final-read", via });
    else yield* instant(process, { f: "poll", value: [["poll"]] }, { value: [["poll", {}]] });
  }

  if (recorded) yield { format: "weirtest-history", version: 1, workload: "queue", faults: [], options: {} };
  for (const running = Array.from({ length: clients }, (_, process) => client(process)); running.length > 0; ) {
    const turn = draw(running.length);
    const { done, value } = running[turn].next();
    if (done) running.splice(turn, 1);
    else if (value !== undefined) yield value;
  }
  for (const via of recorded ? ["agent1", "agent2"] : []) yield* instant(nextProcess++, { f: "recover", via });
  for (const via of ["agent1", "agent2"]) yield* finalRead(nextProcess++, via);
  if (!recorded) return;
  const value = Object.fromEntries(partitions.map(({ groupOffset }, key) => [key, groupOffset]));
  yield* instant(nextProcess, { f: "committed-offsets", group: "g", value: [...partitions.keys()] }, { value });
}
