import { Reader } from "./bytes.js";
import { CODECS } from "./compression.js";
import { AT, codecOf } from "./record-batch.js";

export interface RecordTime {
  readonly offset: number;
  readonly timestamp: number;
}

/** The offset and the time of each record in a row of whole batches. It throws at a batch that it cannot open. */
export function* recordTimes(batches: Buffer): Generator<RecordTime> {
  for (let rest = batches; rest.length > 0; ) {
    const end = AT.leaderEpoch + rest.readInt32BE(AT.length);
    const [codec, packed] = [codecOf(rest, 0), rest.subarray(AT.records, end)];
    const records = new Reader(codec === 0 ? packed : CODECS[codec].decompress(packed));
    const [baseOffset, baseTimestamp] = [AT.baseOffset, AT.firstTimestamp].map((at) => Number(rest.readBigInt64BE(at)));
    while (records.remaining > 0) {
      const record = new Reader(records.bytes(Math.max(0, zigzag(records))));
      record.int8();
      const timestamp = baseTimestamp + zigzag(record);
      yield { offset: baseOffset + zigzag(record), timestamp };
    }
    rest = rest.subarray(end);
  }
}

/** The time of a batch's newest record, or -1 if it cannot be opened. */
export function latestTime(batch: Buffer): number {
  try {
    return [...recordTimes(batch)].reduce((latest, { timestamp }) => Math.max(latest, timestamp), -1);
  } catch {
    return -1;
  }
}

function zigzag(reader: Reader): number {
  let value = 0;
  for (let scale = 1, byte = -1; byte < 0; scale *= 128) {
    byte = reader.int8();
    value += (byte & 0x7f) * scale;
  }
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}
