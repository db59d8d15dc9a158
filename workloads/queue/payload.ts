import type { WholeRecord } from "../../src/clients/client.js";
import { Random } from "../../src/env/random.js";

/** How a record that was read differs from the one that was sent. */
export type Flaw = "key" | "headers" | "value" | "place";

export interface Reading {
  /** What the history calls it. */
  readonly value: number | string;
  readonly flaw?: Flaw;
}

/** A value begins with its key and its number, as in `3:17 `. */
const LABEL = /^(\d{1,15}):([1-9]\d{0,14}) /;
const LABEL_BYTES = 32;
const LARGEST_SHARE = 1 / 64;
const LONGEST_KEY_BYTES = 64;
const LONGEST_HEADER_BYTES = 48;
const HEADER_NAMES = ["trace-id", "type", "größe"];
const PHRASE_BYTES = 23;

/** Makes each record from its key and number alone, so that a reader can make it again and compare. */
export class Payloads {
  /** With no `mostBytes`, a record is its label and no more. */
  constructor(private readonly mostBytes = 0) {}

  make(key: number, value: number): WholeRecord {
    const random = new Random(`${key}:${value}`);
    const label = Buffer.from(`${key}:${value} `);
    // Most are small, so that a run has the time for many.
    const size = random.chance(LARGEST_SHARE) ? this.mostBytes : Math.round(this.mostBytes ** (random.next() ** 2));
    let room = Math.max(0, size - label.length);
    const take = (most: number): Buffer => {
      const bytes = noise(random, random.chance(1 / 8) ? 0 : random.between(0, Math.min(most, room)));
      room -= bytes.length;
      return bytes;
    };

    const recordKey = room > 0 && random.chance(7 / 8) ? take(LONGEST_KEY_BYTES) : null;
    const headers: Record<string, Buffer[]> = {};
    for (let left = random.below(4); left > 0; left--) {
      const name = random.pick(HEADER_NAMES);
      if (Buffer.byteLength(name) > room) break;
      room -= Buffer.byteLength(name);
      headers[name] = [...(headers[name] ?? []), take(LONGEST_HEADER_BYTES)];
    }
    // A codec may leave what it cannot shrink as it is, so half of the values repeat a phrase.
    const rest = random.chance(0.5) ? noise(random, room) : Buffer.alloc(room, noise(random, PHRASE_BYTES));
    return { key: recordKey, headers, value: Buffer.concat([label, rest]) };
  }

  /** Compares a record that was read on `key` with what its label says that it should be. */
  inspect(key: number, record: WholeRecord): Reading {
    const start = record.value?.toString("latin1", 0, LABEL_BYTES) ?? "";
    const label = LABEL.exec(start);
    if (!label) return { value: start, flaw: "value" };
    const [sentKey, value] = [Number(label[1]), Number(label[2])];
    const flaw = difference(this.make(sentKey, value), record);
    // It must not pass for the record that has its number on this key.
    if (sentKey !== key) return { value: label[0].trim(), flaw: flaw ?? "place" };
    return { value, flaw };
  }
}

function difference(sent: WholeRecord, read: WholeRecord): Flaw | undefined {
  if (!isSame(sent.value, read.value)) return "value";
  if (!isSame(sent.key, read.key)) return "key";
  return headerText(sent) === headerText(read) ? undefined : "headers";
}

function isSame(sent: Buffer | null, read: Buffer | null): boolean {
  return sent === null || read === null ? sent === read : sent.equals(read);
}

function headerText({ headers }: WholeRecord): string {
  const inHex = (values: Buffer | Buffer[]) => [values].flat().map((value) => value?.toString("hex"));
  return JSON.stringify(Object.entries(headers).map(([name, values]) => [name, inHex(values)]));
}

function noise(random: Random, length: number): Buffer {
  const words = new Uint32Array(Math.ceil(length / 4));
  for (let i = 0; i < words.length; i++) words[i] = random.next() * 2 ** 32;
  return Buffer.from(words.buffer, 0, length);
}
