/** Records that did not arrive as they were sent. Their reader compared them, since the history has no room for them. */

import type { Check } from "../checker.js";
import { Findings } from "../findings.js";
import { type QueueFacts, recordsReadBy } from "./facts.js";
import { sentence, Words } from "./words.js";

const DIFFERENCES: Readonly<Record<string, string>> = {
  key: "another record key than was sent",
  headers: "other headers than were sent",
  value: "other bytes in its value than were sent",
};

/** `op` was the first to read `record` with a flaw. */
export function flawedRecords(facts: QueueFacts): Findings[] {
  const { records, messages, keys, senderOf } = facts;
  const say = new Words(facts);
  const flawOf = new Map<number, string>();
  const findings = (name: "corrupt-record" | "misplaced-record", how: (record: number) => string) =>
    new Findings(name, ({ op, key, record }) => ({
      sentence: sentence(`${say.op(op)} read ${say.record(record)} of ${say.key(key)}, ${how(record)}`),
      key: keys[key],
      records: [say.recordFact("read", record)],
      operations: [
        ["sender", senderOf[record]],
        ["reader", op],
      ],
    }));
  const corrupt = findings("corrupt-record", (record) => `with ${DIFFERENCES[flawOf.get(record) as string]}`);
  const misplaced = findings("misplaced-record", () => "which is whole but was sent to the key that its value names");

  for (const [op, flaws] of facts.annotations.flaws) {
    const byPlace = new Map(flaws.map(({ key, offset, flaw }) => [`${key} ${offset}`, flaw]));
    for (const record of recordsReadBy(facts, op)) {
      const key = messages.key[records.message[record]];
      const flaw = byPlace.get(`${key} ${records.offset[record]}`);
      if (flaw === undefined || flawOf.has(record)) continue;
      flawOf.set(record, flaw);
      (flaw === "place" ? misplaced : corrupt).add({ op, key, record });
    }
  }
  return [corrupt, misplaced];
}

/** Only a run that sent whole records has this check. */
export function flawChecks({ header, reads }: QueueFacts): Check[] {
  if (header?.options.wholeRecords !== true) return [];
  return [
    {
      name: "Corrupt and misplaced records",
      anomalies: ["corrupt-record", "misplaced-record"],
      judged: reads.count,
      unit: "read",
      whyNone: "no poll returned a record",
    },
  ];
}
