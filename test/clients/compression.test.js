import { gzipSync } from "node:zlib";
import lz4 from "lz4js";
import snappy from "snappyjs";
import { expect, test } from "vitest";
import { CODECS } from "../../dist/src/wire/compression.js";
import { batchesIn, eachPartition, repacked, simulateBehind } from "./tampering.js";

function xerial(bytes) {
  const blocks = [bytes.subarray(0, 3), bytes.subarray(3)].map((part) => snappy.compress(part));
  const sized = blocks.flatMap((block) => [Buffer.from(block.length.toString(16).padStart(8, "0"), "hex"), block]);
  return Buffer.concat([Buffer.from("82534e41505059000000000100000001", "hex"), ...sized]);
}

/** A frame with one stored block. */
function zstd(bytes) {
  const header = Buffer.from("28b52ffd0050000000", "hex");
  header.writeUIntLE(bytes.length * 8 + 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

const PACKERS = [
  [1, gzipSync],
  [2, snappy.compress],
  [2, xerial],
  [3, lz4.compress],
  [4, zstd],
];

/** Edits each batch of data that is fetched from the topics that match. */
const serving = (topics, edit) => () => ({
  Fetch: eachPartition((partition, name) => {
    if (!topics.test(name)) return;
    const isMarker = (batch) => batch[22] & 0x20;
    partition.records = Buffer.concat(batchesIn(partition.records).map((it) => (isMarker(it) ? it : edit(it))));
  }),
});

test("a simulated run reads every codec, and replays", async () => {
  const used = new Set();
  const compressed = serving(/./, (batch) => {
    const [codec, pack] = PACKERS[batch[20] % PACKERS.length];
    used.add(pack);
    return repacked(batch, codec, pack(batch.subarray(61)));
  });
  const { result, events } = await simulateBehind(compressed, { consume: "assign" });
  expect({ valid: result.valid, used: used.size }).toEqual({ valid: true, used: PACKERS.length });
  expect((await simulateBehind(compressed, { consume: "assign" })).events).toEqual(events);
});

test.for([
  [
    "lz4 -BX --content-size",
    3,
    "04224d187c409001000000000000b80f0000004f776569720400ff755072776569724215d31f0000000027ae2541",
  ],
  ["zstd -19", 4, "28b52ffd6490005d00002077656972010089d44b04e6d143ce"],
])("what `%s` wrote is read", ([, codec, hex]) => {
  expect(CODECS[codec].decompress(Buffer.from(hex, "hex")).toString()).toBe("weir".repeat(100));
});

test.for([
  ["queue", 5, /sim-\d/, /cannot decode the batch at offset 0 \(codec 5\), whose checksum is right/],
  ["pipeline", 3, /in/, /cannot decode the batch at offset 0 \(LZ4\).*no LZ4 frame/],
])("a sound batch that cannot be decoded ends a %s run with no verdict", async ([workload, codec, topics, cause]) => {
  const unreadable = serving(topics, (batch) => repacked(batch, codec, batch.subarray(61)));
  await expect(simulateBehind(unreadable, { workload, timeLimit: 1 })).rejects.toThrow(cause);
});

test("a batch that fails its checksum is held against the broker", async () => {
  const damaged = serving(/sim-\d/, (batch) => repacked(batch, 1, gzipSync(batch.subarray(61))).fill(0, 61, 64));
  const { events, outcomesOf } = await simulateBehind(damaged, {
    transactions: false,
    timeLimit: 1,
    recoveryTimeout: 1,
  });
  expect(events.some(({ error }) => /the broker served a damaged batch/.test(error))).toBe(true);
  expect(outcomesOf("end-final-read")).toEqual(["fail", "fail"]);
});
