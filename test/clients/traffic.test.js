import fc from "fast-check";
import { expect, test } from "vitest";
import { CODE } from "../../dist/src/wire/error-codes.js";
import { Payloads } from "../../dist/workloads/queue/payload.js";
import { batchesIn, eachPartition, repacked, simulateBehind } from "./tampering.js";

const PLAIN = { transactions: false, consume: "assign", timeLimit: 2 };
const sizeOf = ({ key, value, headers }) =>
  Object.entries(headers)
    .flatMap(([name, values]) => values.map((bytes) => Buffer.byteLength(name) + bytes.length))
    .reduce((sum, bytes) => sum + bytes, value.length + (key?.length ?? 0));
const untouched = () => ({});

test("records range from a few bytes to the limit, with and without keys and headers", () => {
  const payloads = new Payloads(50_000);
  const records = Array.from({ length: 500 }, (_, i) => payloads.make(1, i + 1));
  const sizes = records.map(sizeOf);
  expect([Math.min(...sizes), Math.max(...sizes)]).toEqual([4, 50_000]);
  expect(new Set(records.map(({ key }) => key && Math.sign(key.length)))).toEqual(new Set([null, 0, 1]));
  expect(records.some(({ headers }) => Object.values(headers).some(({ length }) => length > 1))).toBe(true);
});

test("a flipped bit anywhere in a record is noticed", () => {
  const payloads = new Payloads(300);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e6 }), fc.nat(), fc.nat(), (value, which, at) => {
      const record = payloads.make(3, value);
      expect(payloads.inspect(3, record)).toEqual({ value });
      const parts = [record.key, record.value, ...Object.values(record.headers).flat()].filter((it) => it?.length);
      const part = parts[which % parts.length];
      part[at % part.length] ^= 1 << (at % 8);
      // A record that is only its label may become another whole one, which the other checks then find out of place.
      expect(payloads.inspect(3, record)).not.toEqual({ value });
    }),
    { seed: 1 },
  );
});

test("whole records under gzip, several in flight, arrive intact, and the run replays", async () => {
  const codecs = new Set();
  const Fetch = eachPartition(({ records }, name) => {
    for (const batch of batchesIn(records)) if (/sim-\d/.test(name) && !(batch[22] & 0x20)) codecs.add(batch[22] & 7);
  });
  const flags = {
    timeLimit: 1,
    rate: 20,
    consume: "assign",
    recordBytes: 2000,
    inFlight: 3,
    clientSet: { "compression.type": "gzip" },
  };
  const { result, events } = await simulateBehind(() => ({ Fetch }), flags);
  expect({ valid: result.valid, codecs: [...codecs] }).toEqual({ valid: true, codecs: [1] });
  expect(JSON.stringify(result)).toContain("Corrupt and misplaced records");
  expect((await simulateBehind(untouched, flags)).events).toEqual(events);
});

test("a broker that changes a byte under a right checksum is caught", async () => {
  const Fetch = eachPartition((partition, name) => {
    if (!/sim-\d/.test(name)) return;
    const spoil = (batch) => {
      const records = Buffer.from(batch.subarray(61));
      if (records.length > 400) records[records.length - 200] ^= 1;
      return repacked(batch, 0, records);
    };
    partition.records = Buffer.concat(batchesIn(partition.records).map(spoil));
  });
  const { forbidden, result } = await simulateBehind(() => ({ Fetch }), { ...PLAIN, recordBytes: 20_000 });
  expect(forbidden).toEqual(["corrupt-record"]);
  expect(result.anomalies["corrupt-record"].examples[0].sentence).toMatch(/other bytes in its value than were sent/);
});

test("a broker that serves one partition's records as another's is caught", async () => {
  let stolen;
  const Fetch = eachPartition((partition, name, { offset }) => {
    const [first] = batchesIn(partition.records);
    if (offset > 0 || !first) return;
    if (name.endsWith("sim-0:0")) stolen ??= first;
    if (name.endsWith("sim-0:1") && stolen) partition.records = stolen;
  });
  const { result } = await simulateBehind(() => ({ Fetch }), { ...PLAIN, recordBytes: 100 });
  expect(result.anomalies["misplaced-record"].examples[0].sentence).toMatch(/value "0:\d+" at offset 0 of key 1/);
  expect(result.anomalies["corrupt-record"]).toBeUndefined();
});

test("kafkajs loses a write after a failed send only if its producer is kept", async () => {
  const timingOut = (since) => ({
    Produce: eachPartition((partition) => {
      if (since.start() > 500 && since.start() < 5000) partition.errorCode = CODE.REQUEST_TIMED_OUT;
    }),
  });
  const flags = { ...PLAIN, timeLimit: 9, rate: 10 };
  const [replaced, kept] = [
    await simulateBehind(timingOut, flags),
    await simulateBehind(timingOut, { ...flags, keepProducer: true }),
  ];
  expect(replaced.outcomesOf("send")).toContain("info");
  expect(replaced.forbidden).toEqual([]);
  expect(kept.forbidden).toContain("lost-write");
});
