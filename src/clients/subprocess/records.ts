import { z } from "zod";
import type { OutgoingRecord, WholeRecord } from "../client.js";

/** Whole records as the client protocol writes them, with their bytes in base64. */

const bytes = z.string().transform((text) => Buffer.from(text, "base64"));
const bytesOrNone = bytes.nullish().transform((buffer) => buffer ?? null);

export const WHOLE_ENTRY = z
  .object({
    offset: z.int().nonnegative(),
    key: bytesOrNone,
    value: bytesOrNone,
    headers: z.array(z.object({ name: z.string(), value: bytesOrNone })).nullish(),
  })
  .transform(({ offset, key, value, headers }) => {
    const byName = new Map<string, (Buffer | null)[]>();
    for (const { name, value } of headers ?? []) byName.set(name, [...(byName.get(name) ?? []), value]);
    // As from kafkajs, a header may come without a value, though none is sent so.
    return { offset, value: "", whole: { key, value, headers: Object.fromEntries(byName) } as WholeRecord };
  });

export function writtenRecord({ topic, partition, key, value, headers }: OutgoingRecord): object {
  const text = (buffer: Buffer | null) => buffer?.toString("base64") ?? null;
  return {
    topic,
    partition,
    key: text(key),
    value: text(value),
    headers: Object.entries(headers).flatMap(([name, all]) => [all].flat().map((one) => ({ name, value: text(one) }))),
  };
}
