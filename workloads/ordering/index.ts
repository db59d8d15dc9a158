import { MAX_PEERS } from "../../checkers/ordering/history.js";
import { isHang } from "../../src/clients/client.js";
import { UserError } from "../../src/env/errors.js";
import { sleep } from "../../src/env/wait.js";
import { outcomeOf } from "../../src/harness/failures.js";
import { type Gen, repeatedly, scan } from "../../src/harness/generators.js";
import { persist } from "../../src/harness/recovery.js";
import type { RunContext, Session, Workload } from "../../src/harness/workload.js";
import type { Delivery } from "./inbox.js";
import { type Broadcast, type Group, Peer, type Receive } from "./peer.js";
import { peerClockFault, WallClocks } from "./wall-clocks.js";

export interface OrderingShape {
  /** The number of peers. */
  readonly concurrency: number;
  readonly delivery: Delivery;
  /** The most by which the clock fault moves a peer's clock, in milliseconds. */
  readonly clockSkew: number;
  /** If set, peers wait out this many milliseconds of clock uncertainty before they send. */
  readonly clockBound: number | undefined;
}

const PARTITION_COUNT = 3;
const RETRY_MS = 50;

/** Peers broadcast through a topic, each message depending on all that its sender had been delivered. */
export function orderingWorkload(shape: OrderingShape): Workload {
  const { concurrency: peers, delivery, clockSkew, clockBound } = shape;
  if (peers < 2 || peers > MAX_PEERS)
    throw new UserError(`the ordering workload needs a --concurrency from 2 to ${MAX_PEERS}`);
  const clocks = new WallClocks(peers);
  return {
    options: { transactions: false, peers, partitions: PARTITION_COUNT, delivery, clockBoundMs: clockBound ?? null },
    operations: operations(),
    faults: { clock: peerClockFault(clocks, clockSkew) },
    start: (run) => startSession(run, shape, clocks),
  };
}

function operations(): Gen<Broadcast | Receive> {
  const sends = repeatedly(({ random }) => random.chance(1 / 2));
  return scan(0, sends, (id, isSend, { random, slot: peer }): [Broadcast | Receive, number] => {
    if (!isSend) return [{ f: "receive", peer }, id];
    return [{ f: "broadcast", peer, value: { id, partition: random.below(PARTITION_COUNT) } }, id + 1];
  });
}

async function startSession(run: RunContext, shape: OrderingShape, clocks: WallClocks): Promise<Session> {
  const { concurrency: peerCount, delivery, clockBound } = shape;
  const { clock } = run.env;
  const topic = `${run.prefix}-ordering`;
  const made = await persist(
    run,
    () => run.openClient(run.newProcess()),
    (client) => client.createTopic(topic, PARTITION_COUNT),
  );
  if ("error" in made) throw new UserError(`cannot create the topic ${topic}: ${made.error}`);

  const group: Group = {
    peerCount,
    delivery,
    partitions: Array.from({ length: PARTITION_COUNT }, (_, partition) => ({ topic, partition })),
    acknowledged: [],
    wallStamp: async (peer) =>
      clockBound === undefined ? clocks.read(clock, peer) : clocks.stampAndWait(clock, peer, clockBound),
  };
  const peers = Array.from({ length: peerCount }, (_, index) => new Peer(index, group));
  const openWorker = (slot: number, process: number) =>
    peers[slot].workerOn(run.openClient(process, { autoCommit: false }));

  /** Receives with a fresh client until the peer has every acknowledged message, or nothing more comes. */
  async function catchUp({ index: peer, delivered }: Peer): Promise<void> {
    const process = run.newProcess();
    const worker = openWorker(peer, process);
    const receive = { f: "receive", peer };
    const isBehind = (): boolean => group.acknowledged.some((id) => !delivered.has(id));
    let obstacle = "no more messages came";
    for (let movedAtMs = clock.monotonicMs(), isLast = false; isBehind() && !isLast; ) {
      const hasWaitedEnough = clock.monotonicMs() - movedAtMs >= run.patienceMs;
      const before = delivered.size;
      const { error } = await run.history.perform(process, receive, () => worker.invoke(receive));
      if (isHang(error)) [obstacle, isLast] = [String(error), true];
      else if (delivered.size > before) movedAtMs = clock.monotonicMs();
      else if (hasWaitedEnough) isLast = true;
      else await sleep(clock, RETRY_MS);
    }
    const end = { f: "end-receiving", peer };
    await run.history.perform(process, end, async () =>
      isBehind() ? { type: outcomeOf(obstacle), ...end, error: obstacle } : { type: "ok", ...end },
    );
    await worker.close();
  }

  return {
    openWorker,
    async finish() {
      await run.checkRecovery();
      await Promise.all(peers.map(catchUp));
    },
  };
}
