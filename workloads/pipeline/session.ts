import type { Client, Partition } from "../../src/clients/client.js";
import { UserError } from "../../src/env/errors.js";
import { sleep, waitUntil } from "../../src/env/wait.js";
import { outcomeOf } from "../../src/harness/failures.js";
import { persist } from "../../src/harness/recovery.js";
import type { RunContext, Session, Worker } from "../../src/harness/workload.js";
import type { Assignment, Pipeline } from "../../src/systems/pipeline/pipeline.js";
import { HighMarks } from "../high-marks.js";
import type { Send } from "./generator.js";
import { Ledger } from "./ledger.js";
import { Prober } from "./prober.js";
import { Patience, TopicReader } from "./reader.js";
import { write } from "./writer.js";

const WAIT_MS = 50;
const FLUSH_AGAIN_MS = 5000;
const CHECKPOINTS_MS = 500;
/** How long the output must be still before it counts as whole, so that a last duplicate is not missed. */
const QUIET_MS = 1000;
/** In the year 2096, and far from overflowing when an engine adds to it. */
const FLUSH_TIME = 4_000_000_000_000;

/** Reads the output all through the run, and at the end leaves the checker nothing to guess. */
export class PipelineSession implements Session {
  private readonly ledger = new Ledger();
  private readonly acknowledged = new HighMarks();
  private readonly output: TopicReader;
  private readonly prober: Prober;
  private watchers: Promise<void>[] = [];
  private isWatching = true;

  constructor(
    private readonly run: RunContext,
    private readonly assignment: Assignment,
    private readonly pipeline: Pipeline,
    private readonly transactions: boolean,
  ) {
    const partitions = this.partitionsOf(assignment.output);
    this.output = new TopicReader(run, "output", partitions, (record) => this.ledger.noteOutput(record));
    this.prober = new Prober(run, assignment, this.ledger, this.output, (process) => this.openWorker(-1, process));
  }

  async start(): Promise<void> {
    const { input, output, partitions } = this.assignment;
    const made = await this.persistently("topics", async (client) => {
      for (const topic of [input, output]) await client.createTopic(topic, partitions);
    });
    if (made !== undefined) throw new UserError(`cannot create the pipeline's topics: ${made}`);
    await this.run.startLateNodes();
    await this.pipeline.start?.(this.run.env);
    this.watchers = [this.watchOutput(), this.watchCheckpoints()];
    await this.prober.awaitFirstOutputs();
  }

  openWorker(slot: number, process: number): Worker {
    const { run, ledger, assignment, transactions } = this;
    // A worker keeps one id across its processes, so that each new producer fences the last.
    const transactionalId = transactions ? `${run.prefix}-worker-${slot}` : undefined;
    const client = run.openClient(process, { transactionalId });
    const input = { topic: assignment.input, committed: this.acknowledged };
    return {
      invoke(operation) {
        ledger.noteSend(operation as Send);
        return write(client, input, operation as Send, transactions);
      },
      close: () => client.close(),
    };
  }

  async finish(): Promise<void> {
    const { run, ledger, output } = this;
    const hasRecovered = await this.step("recover", () => this.prober.checkRecovery());
    const isFlushed = hasRecovered && (await this.step("flush", () => this.flush()));

    const input = new TopicReader(
      run,
      "input",
      this.partitionsOf(this.assignment.input),
      (record) => ledger.noteInput(record),
      this.acknowledged,
    );
    const obstacle = await input.drain(0, () => ledger.stored);
    if (isFlushed) await this.awaitOwedOutputs();
    this.isWatching = false;
    await Promise.all(this.watchers);

    if (isFlushed) await output.end(await output.drain(QUIET_MS, () => ledger.covered));
    // Again, because a send whose outcome was unknown may have landed since, and have an output.
    await input.end(obstacle ?? (await input.drain(0, () => ledger.stored)));
  }

  private partitionsOf(topic: string): Partition[] {
    return Array.from({ length: this.assignment.partitions }, (_, partition) => ({ topic, partition }));
  }

  private async watchOutput(): Promise<void> {
    while (this.isWatching) await this.output.poll();
  }

  private async watchCheckpoints(): Promise<void> {
    const { run, pipeline } = this;
    const process = run.newProcess();
    while (this.isWatching && pipeline.checkpoints) {
      await sleep(run.env.clock, CHECKPOINTS_MS);
      const reports = await pipeline.checkpoints().catch(() => []);
      const value = reports.map(({ ageMs, ...figures }) =>
        rounded({ ...figures, atMs: run.history.elapsedMs() - ageMs }),
      );
      const f = "checkpoints";
      if (value.length > 0) await run.history.perform(process, { f }, async () => ({ type: "ok", f, value }));
    }
  }

  /** Records a step of the ending. Its work gives what went wrong, if anything did. */
  private async step(f: string, work: () => Promise<string | undefined>): Promise<boolean> {
    const { type } = await this.run.history.perform(this.run.newProcess(), { f }, async () => {
      const error = await work();
      return { type: outcomeOf(error), f, error };
    });
    return type === "ok";
  }

  /** An engine that restarts forgets its watermark, so one flush may not be enough to fire the last windows. */
  private async awaitOwedOutputs(): Promise<void> {
    const { run, ledger } = this;
    const patience = new Patience(run, () => ledger.covered);
    const isOver = (): boolean => ledger.owed === 0 || patience.isOver();
    while (!(await waitUntil(run.env.clock, FLUSH_AGAIN_MS, isOver, WAIT_MS))) await this.flush();
  }

  private flush(): Promise<string | undefined> {
    const record = JSON.stringify({ flush: true, time: FLUSH_TIME });
    return this.persistently("flush", async (client) => {
      for (const partition of this.partitionsOf(this.assignment.input)) await client.send(partition, [record]);
    });
  }

  private async persistently(name: string, work: (client: Client) => Promise<void>): Promise<string | undefined> {
    const { run } = this;
    const process = run.newProcess();
    let attempts = 0;
    const outcome = await persist(run, () => run.openClient(process, { clientId: `${name}-${attempts++}` }), work);
    return "error" in outcome ? outcome.error : undefined;
  }
}

function rounded(figures: Record<string, number | string | boolean>): Record<string, number | string | boolean> {
  const round = (value: number | string | boolean) =>
    typeof value === "number" ? Math.round(value * 100) / 100 : value;
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, round(value)]));
}
