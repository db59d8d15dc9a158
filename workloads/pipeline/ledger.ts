import { FLUSH } from "../../checkers/pipeline/contract.js";
import type { Json } from "../../src/history/event.js";
import { FIRST_TIME, type Send } from "./generator.js";

const SENT = 1;
const STORED = 2;
const COVERED = 4;
/** The harness's own inputs count from here, so that the workload's ids depend on nothing but the seed. */
const FIRST_PROBE_ID = 1_000_000_001;

/** What has been answered of the inputs that were sent since some moment. */
export class Flow {
  /** The partitions in which one has been. */
  readonly answered = new Set<number>();
  covered = 0;
  readonly partitionOf = new Map<number, number>();

  noteCovered(id: number): void {
    const partition = this.partitionOf.get(id);
    if (partition === undefined) return;
    this.answered.add(partition);
    this.covered++;
  }
}

/** Follows which inputs have an output, only to know how long to wait. The verdict comes from the history. */
export class Ledger {
  latestTime = FIRST_TIME;
  stored = 0;
  covered = 0;
  /** Stored, and not yet covered. */
  owed = 0;
  /** The first output that covers no input. */
  stray: Json | undefined;
  /** Sends of the workload, and not the harness's probes. */
  sends = 0;
  readonly flows = new Set<Flow>();
  private probes = 0;
  private flags = new Uint8Array(1024);

  newProbeId(): number {
    return FIRST_PROBE_ID + this.probes++;
  }

  noteSend({ value, partition, "probe?": isProbe }: Send): void {
    if (!isProbe) this.sends++;
    for (const [id, , , time] of value) {
      for (const flow of this.flows) flow.partitionOf.set(id, partition);
      this.latestTime = Math.max(this.latestTime, time);
      if (slotOf(id) >= this.flags.length) {
        const larger = new Uint8Array(2 * slotOf(id));
        larger.set(this.flags);
        this.flags = larger;
      }
      this.flags[slotOf(id)] |= SENT;
    }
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
      if (!this.has(each, SENT)) this.stray ??= record;
      if (!this.mark(each, COVERED)) continue;
      this.covered++;
      if (this.has(each, STORED)) this.owed--;
      for (const flow of this.flows) flow.noteCovered(each as number);
    }
    return record;
  }

  isCovered(id: number): boolean {
    return this.has(id, COVERED);
  }

  private has(id: Json | undefined, flag: number): boolean {
    return Number.isInteger(id) && (this.flags[slotOf(id as number)] & flag) !== 0;
  }

  /** False if it was marked so already, or is no id of ours. */
  private mark(id: Json | undefined, flag: number): boolean {
    if (!this.has(id, SENT) || this.has(id, flag)) return false;
    this.flags[slotOf(id as number)] |= flag;
    return true;
  }
}

/** The two series of ids take turns. */
function slotOf(id: number): number {
  return id < FIRST_PROBE_ID ? 2 * id : 2 * (id - FIRST_PROBE_ID) + 1;
}

function fieldsOf(record: Json): { readonly [field: string]: Json | undefined } {
  return typeof record === "object" && record !== null ? (record as Record<string, Json>) : {};
}
