/** Shows that the ordering checker's time follows the size of the history. */

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { seededDraws } from "../testkit/healthy-history.mjs";
import { inScratchFolder, measureCheck, printRow, writeJsonLines } from "./check/measure.mjs";

const PEERS = 6;
const PARTITIONS = 3;

/** Peers on a correct log, each reading one partition at a time, which breaks every order across partitions. */
async function historyMaker() {
  const { LogicalClocks } = await import("../dist/workloads/ordering/message.js");
  const { Register } = await import("../dist/workloads/ordering/register.js");
  return function* events(messageCount) {
    const draw = seededDraws(1);
    const log = Array.from({ length: PARTITIONS }, () => []);
    const peers = Array.from({ length: PEERS }, (_, peer) => ({
      clocks: new LogicalClocks(peer, PEERS),
      register: new Register(),
      offsets: log.map(() => 0),
    }));
    const pair = (peer, f, fields, outcome) => [
      { type: "invoke", process: peer, f, peer, ...fields },
      { type: "ok", process: peer, f, peer, ...fields, ...outcome },
    ];
    function receive(peer, partition) {
      const { clocks, register, offsets } = peers[peer];
      const messages = log[partition].slice(offsets[partition]);
      offsets[partition] += messages.length;
      for (const message of messages) {
        clocks.witness(message);
        register.write(message);
      }
      return pair(peer, "receive", {}, { value: messages.map(({ id }) => id), register: register.read() });
    }

    yield {
      format: "weirtest-history",
      version: 1,
      workload: "ordering",
      options: { peers: PEERS, partitions: PARTITIONS },
    };
    for (let id = 0; id < messageCount; id++) {
      const [sender, partition] = [draw(PEERS), draw(PARTITIONS)];
      const stamps = { wallMs: id + sender * 10, ...peers[sender].clocks.tick() };
      log[partition].push({ id, sender, ...stamps });
      yield* pair(sender, "broadcast", { value: { id, partition } }, { stamps });
      yield* receive(draw(PEERS), draw(PARTITIONS));
    }
    for (const peer of peers.keys()) {
      for (const partition of log.keys()) yield* receive(peer, partition);
      yield* pair(peer, "end-receiving");
    }
  };
}

export async function run() {
  const events = await historyMaker();
  console.log(`Checking ordering histories of ${PEERS} peers and ${PARTITIONS} partitions`);
  inScratchFolder((folder) => {
    const file = join(folder, "history.jsonl");
    for (const messageCount of [25_000, 250_000]) {
      writeJsonLines(file, events(messageCount));
      const measured = measureCheck(file);
      if (measured.result.valid !== true) throw new Error(`a healthy history was judged ${measured.result.valid}`);
      printRow(
        `${messageCount} messages`,
        measured,
        `${((measured.cpuSeconds / messageCount) * 1e6).toFixed(0)} µs of CPU a message`,
      );
    }
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await run();
