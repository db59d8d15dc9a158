import type { Client, Partition } from "../../src/clients/client.js";
import { messageOf } from "../../src/env/errors.js";
import { sleep } from "../../src/env/wait.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { Json } from "../../src/history/event.js";

const POLL_WAIT_MS = 200;
const RETRY_MS = 100;
const READER = {
  isolation: "read_committed",
  autoCommit: false,
  maxPollRecords: 100_000,
  partitionFetchBytes: 256 * 1024,
} as const;

/** Reads one topic from its start, and records each poll. `digest` gives what the history keeps of a record. */
export class TopicReader {
  private readonly process: number;
  private readonly client: Client;
  private isAssigned = false;
  private obstacle = "";

  constructor(
    private readonly run: RunContext,
    private readonly role: "input" | "output",
    private readonly partitions: readonly Partition[],
    private readonly digest: (record: Json) => Json,
  ) {
    this.process = run.newProcess();
    this.client = run.openClient(this.process, READER);
  }

  /** Says whether any record came. */
  async poll(): Promise<boolean> {
    const f = `read-${this.role}`;
    const { type, value } = await this.run.history.perform(this.process, { f }, async () => {
      try {
        return { type: "ok", f, value: await this.fetch() };
      } catch (error) {
        this.obstacle = messageOf(error);
        return { type: "fail", f, error: this.obstacle };
      }
    });
    if (type !== "ok") await sleep(this.run.env.clock, RETRY_MS);
    return Object.keys(value ?? {}).length > 0;
  }

  /**
   * Reads until nothing has come for `quietMs` and no transaction is open. It gives up, with the reason, when
   * `headway` has not grown for as long as the run's patience.
   */
  async drain(quietMs: number, headway: () => number): Promise<string | undefined> {
    const { clock } = this.run.env;
    const patience = new Patience(this.run, headway);
    for (let heardAtMs = clock.monotonicMs(); ; ) {
      const isLast = patience.isOver();
      if (await this.poll()) {
        heardAtMs = clock.monotonicMs();
        this.obstacle = `the ${this.role} topic does not stop growing`;
      } else if (clock.monotonicMs() - heardAtMs >= quietMs && (await this.isAtEnd())) return undefined;
      if (isLast && patience.isOver()) return this.obstacle;
    }
  }

  /** Records how the last `drain` went. */
  async end(error: string | undefined): Promise<void> {
    const f = `end-${this.role}`;
    await this.run.history.perform(this.process, { f }, async () => ({ type: error ? "fail" : "ok", f, error }));
    await this.client.close();
  }

  private async fetch(): Promise<Json> {
    if (!this.isAssigned) await this.client.assign(this.partitions, true);
    this.isAssigned = true;
    const reads: Record<number, Json[]> = {};
    for (const { partition, records } of await this.client.poll(POLL_WAIT_MS)) {
      reads[partition] ??= [];
      for (const { offset, value } of records) reads[partition].push([offset, this.digest(parsed(value))]);
    }
    return reads;
  }

  private async isAtEnd(): Promise<boolean> {
    const unread = this.isAssigned ? await this.client.unread().catch(messageOf) : this.obstacle;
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
