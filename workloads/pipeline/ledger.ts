import { FLUSH } from "../../checkers/pipeline/contract.js";
import type { Json } from "../../src/history/event.js";
import { FIRST_TIME, type Send } from "./generator.js";

const STORED = 1;
const COVERED = 2;

/** Follows which inputs have an output, only to know how long to wait. The verdict comes from the history. */
export class Ledger {
  lastId = 0;
  latestTime = FIRST_TIME;
  stored = 0;
  covered = 0;
  /** Stored, and not yet covered. */
  owed = 0;
  private flags = new Uint8Array(1024);

  noteSend({ value }: Send): void {
    for (const [id, , , time] of value) {
      this.lastId = Math.max(this.lastId, id);
      this.latestTime = Math.max(this.latestTime, time);
    }
    if (this.lastId < this.flags.length) return;
    const larger = new Uint8Array(2 * this.lastId);
    larger.set(this.flags);
    this.flags = larger;
  }

  /** Gives what the history keeps of a record of the input topic. */
  noteInput(record: Json): Json {
    const { id, flush } = fieldsOf(record);
    if (flush === true) return FLUSH;
    if (this.mark(id, STORED)) {
      this.stored++;
      if (!this.isCovered(id as number)) this.owed++;
    }
    return id ?? null;
  }

  noteOutput(record: Json): Json {
    const { id, ids } = fieldsOf(record);
    for (const each of Array.isArray(ids) ? ids : [id]) {
      if (!this.mark(each, COVERED)) continue;
      this.covered++;
      if (this.flags[each] & STORED) this.owed--;
    }
    return record;
  }

  isCovered(id: number): boolean {
    return (this.flags[id] & COVERED) !== 0;
  }

  /** False if it was marked so already, or is no id of ours. */
  private mark(id: Json | undefined, flag: number): boolean {
    if (typeof id !== "number" || !Number.isInteger(id) || id < 1 || id > this.lastId || this.flags[id] & flag)
      return false;
    this.flags[id] |= flag;
    return true;
  }
}

function fieldsOf(record: Json): { readonly [field: string]: Json | undefined } {
  return typeof record === "object" && record !== null ? (record as Record<string, Json>) : {};
}
