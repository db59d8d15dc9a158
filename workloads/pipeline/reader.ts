import type { Client, Partition } from "../../src/clients/client.js";
import { sleep } from "../../src/env/wait.js";
import { failureText, outcomeOf } from "../../src/harness/failures.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { Json } from "../../src/history/event.js";
import { HighMarks } from "../high-marks.js";

const POLL_WAIT_MS = 200;
const RETRY_MS = 100;
const OUT_OF_RANGE = /out.?of.?range/i;
const READER = {
  isolation: "read_committed",
  autoCommit: false,
  maxPollRecords: 100_000,
  partitionFetchBytes: 256 * 1024,
} as const;

/**
 * Reads one topic from its start, and records each poll. `digest` gives what the history keeps of a record, and
 * `committed` is how far the topic is known to go.
 */
export class TopicReader {
  /** The last call that hung, and when that was noticed. */
  private hang: { readonly text: string; readonly atMs: number } | undefined;
  private process: number;
  private client: Client;
  private isAssigned = false;
  private reached = new HighMarks();
  /** Patience has run out once for what is committed and was not there. */
  private hasWaitedInVain = false;
  private obstacle = "";

  constructor(
    private readonly run: RunContext,
    private readonly role: "input" | "output",
    private readonly partitions: readonly Partition[],
    private readonly digest: (record: Json) => Json,
    private readonly committed = new HighMarks(),
  ) {
    this.process = run.newProcess();
    this.client = run.openClient(this.process, READER);
  }

  /** Says whether any record came, or gives undefined if the poll failed. */
  async poll(): Promise<boolean | undefined> {
    const f = `read-${this.role}`;
    const { type, value } = await this.run.history.perform(this.process, { f }, async () => {
      try {
        return { type: "ok", f, value: await this.fetch() };
      } catch (error) {
        this.obstacle = failureText(error);
        return { type: outcomeOf(this.obstacle), f, error: this.obstacle };
      }
    });
    if (type === "ok") return Object.keys(value ?? {}).length > 0;
    if (type === "info") await this.replaceClient();
    else if (OUT_OF_RANGE.test(this.obstacle)) this.startAgain();
    await sleep(this.run.env.clock, RETRY_MS);
    return undefined;
  }

  /**
   * Reads until nothing has come for `quietMs`, no transaction is open, and all that is known to be committed has
   * been read. It ends when `headway` has not grown for as long as the run's patience: with the reason, unless the
   * topic's end was reached, for then what is missing is lost.
   */
  async drain(quietMs: number, headway: () => number): Promise<string | undefined> {
    const { clock } = this.run.env;
    const patience = new Patience(this.run, headway);
    const startedAtMs = clock.monotonicMs();
    for (let heardAtMs = startedAtMs; ; ) {
      const isLast = patience.isOver();
      const hasHeard = await this.poll();
      if (hasHeard) {
        heardAtMs = clock.monotonicMs();
        this.obstacle = `the ${this.role} topic does not stop growing`;
      } else if (hasHeard === false && clock.monotonicMs() - heardAtMs >= quietMs && (await this.isAtEnd())) {
        if (!this.reached.isShortOf(this.committed)) return undefined;
        this.hasWaitedInVain ||= isLast;
        if (this.hasWaitedInVain) return this.hangSince(startedAtMs);
      }
      if (isLast && patience.isOver()) return this.hangSince(startedAtMs) ?? this.obstacle;
    }
  }

  /** While its client hung the reader saw nothing, so what did not come in that time is not the system's failure. */
  hangSince(sinceMs: number): string | undefined {
    return this.hang && this.hang.atMs >= sinceMs ? this.hang.text : undefined;
  }

  /** Records how the last `drain` went. */
  async end(error: string | undefined): Promise<void> {
    const f = `end-${this.role}`;
    await this.run.history.perform(this.process, { f }, async () => ({ type: outcomeOf(error), f, error }));
    await this.client.close();
  }

  private async fetch(): Promise<Json> {
    if (!this.isAssigned) await this.place();
    const reads: Record<number, Json[]> = {};
    for (const { partition, records } of await this.client.poll(POLL_WAIT_MS)) {
      reads[partition] ??= [];
      for (const { offset, value } of records) reads[partition].push([offset, this.digest(parsed(value))]);
      for (const marks of [this.reached, this.committed]) marks.raise(partition, records[records.length - 1].offset);
    }
    return reads;
  }

  private async place(): Promise<void> {
    await this.client.assign(this.partitions, true);
    const next = this.reached.entries().map(([index, offset]) => ({ ...this.partitions[index], offset: offset + 1 }));
    if (next.length > 0) await this.client.seek(next);
    this.isAssigned = true;
  }

  /** The log is shorter than it was, for a while or for good. The checker passes over what is read again. */
  private startAgain(): void {
    this.reached = new HighMarks();
    this.isAssigned = false;
  }

  private async replaceClient(): Promise<void> {
    this.hang = { text: this.obstacle, atMs: this.run.env.clock.monotonicMs() };
    await this.client.close();
    this.process = this.run.newProcess();
    this.client = this.run.openClient(this.process, READER);
    this.isAssigned = false;
  }

  /** After a hang here the next poll fails too, which puts the hang in the history. */
  private async isAtEnd(): Promise<boolean> {
    const unread = await this.client.unread().catch(failureText);
    if (typeof unread !== "string" && unread.length === 0) return true;
    this.obstacle =
      typeof unread === "string"
        ? unread
        : `the end of ${this.role} partition ${unread[0].partition} is out of reach; a transaction may be hanging`;
    return false;
  }
}

/** Runs out when a count has not grown for as long as a correct system may take. */
export class Patience {
  private count = Number.NEGATIVE_INFINITY;
  private grewAtMs = 0;

  constructor(
    private readonly run: RunContext,
    private readonly headway: () => number,
  ) {}

  isOver(): boolean {
    const nowMs = this.run.env.clock.monotonicMs();
    if (this.headway() > this.count) {
      this.count = this.headway();
      this.grewAtMs = nowMs;
    }
    return nowMs - this.grewAtMs >= this.run.patienceMs;
  }
}

/** What is not JSON is kept as text, for the checker to refuse. */
function parsed(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
