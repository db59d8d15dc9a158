import type { QueueHistory } from "../../src/history/queue/history.js";
import { IntColumn, NONE, noRows } from "../../src/history/store/columns.js";
import { Groups } from "../../src/history/store/groups.js";

/**
 * The known records in order of key and offset. A slot is one offset of one key that holds a known record. Slots are
 * numbered without gaps, so that nothing depends on how large offsets are.
 */
export interface LogOrder {
  readonly slotCount: number;
  /** Key `k` has the slots from `keyStart[k]` to `keyStart[k + 1]`. */
  readonly keyStart: Int32Array;
  /** Slot `s` holds `records[slotStart[s]]` up to `records[slotStart[s + 1]]`: more than one is a conflict. */
  readonly slotStart: Int32Array;
  readonly records: Int32Array;
  /** By record, its slot, or NONE if it is not known. */
  readonly slotOf: Int32Array;
  /** By message, its known record with the lowest offset and that with the highest, or NONE. */
  readonly lowest: Int32Array;
  readonly highest: Int32Array;
}

export function logOrder({ records, messages, keys }: QueueHistory, isKnown: (record: number) => boolean): LogOrder {
  const slotOf = noRows(records.count);
  for (let record = 0; record < records.count; record++) {
    // Until the records are sorted, this column holds their keys.
    if (isKnown(record)) slotOf[record] = messages.key[records.message[record]];
  }
  const byKey = new Groups(slotOf, keys.length);
  const keyStart = new Int32Array(keys.length + 1);
  const slotStart = new IntColumn();
  const lowest = noRows(messages.count);
  const highest = noRows(messages.count);

  for (let key = 0; key < keys.length; key++) {
    sortByOffset(byKey.of(key), records.offset);
    let offset = Number.NaN;
    for (let place = byKey.start[key]; place < byKey.start[key + 1]; place++) {
      const record = byKey.rows[place];
      if (records.offset[record] !== offset) slotStart.push(place);
      offset = records.offset[record];
      slotOf[record] = slotStart.length - 1;
      const message = records.message[record];
      if (lowest[message] === NONE) lowest[message] = record;
      highest[message] = record;
    }
    keyStart[key + 1] = slotStart.length;
  }
  const slotCount = slotStart.push(byKey.rows.length);
  return { slotCount, keyStart, slotStart: slotStart.toArray(), records: byKey.rows, slotOf, lowest, highest };
}

/** The record that was first seen in a slot. It is the only one, unless offsets are inconsistent. */
export function recordAt(log: LogOrder, slot: number): number {
  return log.records[log.slotStart[slot]];
}

/** Records arrive nearly in order, which makes insertion the quickest sort. Where they do not, it gives way. */
function sortByOffset(records: Int32Array, offset: Float64Array): void {
  let movesLeft = records.length * 8;
  for (let i = 1; i < records.length && movesLeft >= 0; i++) {
    const record = records[i];
    let place = i;
    for (; place > 0 && offset[records[place - 1]] > offset[record]; place--) records[place] = records[place - 1];
    records[place] = record;
    movesLeft -= i - place;
  }
  if (movesLeft < 0) records.sort((a, b) => offset[a] - offset[b] || a - b);
}
