import type { Partition } from "../../src/clients/client.js";
import { UserError } from "../../src/env/errors.js";
import { sleep, waitUntil } from "../../src/env/wait.js";
import type { RunContext, Worker } from "../../src/harness/workload.js";
import type { Json } from "../../src/history/event.js";
import type { Assignment, Pipeline } from "../../src/systems/pipeline/pipeline.js";
import { FIRST_TIME, keyName, type Send } from "./generator.js";
import type { Occasion, Prober } from "./prober.js";
import { Patience, type Reader, TopicReader } from "./reader.js";
import { PipelineSession } from "./session.js";
import { write } from "./writer.js";

const WAIT_MS = 50;
const FLUSH_AGAIN_MS = 5000;
const CHECKPOINTS_MS = 500;
/** In the year 2096, and far from overflowing when an engine adds to it. */
const FLUSH_TIME = 4_000_000_000_000;

/** For a pipeline that does one of our jobs, between two topics of our own. */
export class JobSession extends PipelineSession {
  protected readonly outputs: readonly Reader[];
  protected readonly prober: Prober;
  private sendsAtLastProbe = 0;

  constructor(
    run: RunContext,
    private readonly assignment: Assignment,
    private readonly pipeline: Pipeline,
    private readonly transactions: boolean,
  ) {
    super(run);
    const partitions = this.partitionsOf(assignment.output);
    this.outputs = [
      new TopicReader(run, {
        role: "output",
        partitions,
        digest: ({ value }) => this.ledger.noteOutput(parsed(value)),
      }),
    ];
    this.prober = this.newProber({
      probes: (occasion, round) => this.probesAt(this.probeTime(occasion, round)),
      partitions: () => partitions.map(({ partition }) => partition),
      taker: "the broker",
      nameOf: (partition) => `partition ${partition}`,
    });
  }

  async start(): Promise<void> {
    const { input, output, partitions } = this.assignment;
    const made = await this.persistently("topics", async (client) => {
      for (const topic of [input, output]) await client.createTopic(topic, partitions);
    });
    if (made !== undefined) throw new UserError(`cannot create the pipeline's topics: ${made}`);
    await this.run.startLateNodes();
    await this.pipeline.start?.(this.run.env);
    this.watchers = [this.watch(this.outputs[0]), this.watchCheckpoints()];
    await this.prober.awaitFirstOutputs();
  }

  openWorker(slot: number, process: number): Worker {
    const { ledger, assignment, transactions } = this;
    const client = this.openProducer(slot, process, transactions);
    return {
      invoke: (operation) => {
        const send = operation as Send;
        ledger.noteSend(send);
        const values = send.value.map(([id, key, amount, time]) => JSON.stringify({ id, key, amount, time }));
        const put = () => client.send({ topic: assignment.input, partition: send.partition }, values);
        return write(client, { put, committed: this.acknowledged }, send, transactions);
      },
      close: () => client.close(),
    };
  }

  protected openInput(): Reader {
    return new TopicReader(this.run, {
      role: "input",
      partitions: this.partitionsOf(this.assignment.input),
      digest: ({ value }) => this.ledger.noteInput(parsed(value)),
      committed: this.acknowledged,
    });
  }

  protected endInput(): Promise<boolean> {
    return this.step("flush", () => this.flush());
  }

  /** An engine that restarts forgets its watermark, so one flush may not be enough to fire the last windows. */
  protected async awaitOwedOutputs(): Promise<void> {
    const { run, ledger } = this;
    const patience = new Patience(run, () => ledger.covered);
    const isOver = (): boolean => ledger.owed === 0 || patience.isOver();
    while (!(await waitUntil(run.env.clock, FLUSH_AGAIN_MS, isOver, WAIT_MS))) await this.flush();
  }

  /** The times must rise from round to round, so that windows fire, but must not make the workload's inputs late. */
  private probeTime(occasion: Occasion, round: number): number {
    const { latestTime, sends } = this.ledger;
    const { windowMs, latenessMs } = this.assignment.eventTime;
    if (occasion === "start") return Math.min(FIRST_TIME - 4 * (windowMs + latenessMs), 2 * windowMs * (round + 1));
    const isWorkloadOn = occasion === "flow" && (round === 0 || sends > this.sendsAtLastProbe);
    this.sendsAtLastProbe = sends;
    return isWorkloadOn ? latestTime : latestTime + 2 * windowMs;
  }

  private probesAt(time: number): Send[] {
    return this.partitionsOf(this.assignment.input).map(({ partition }) => ({
      f: "send",
      partition,
      value: [[this.ledger.newProbeId(), keyName(partition), 1, time]],
      "probe?": true,
    }));
  }

  private partitionsOf(topic: string): Partition[] {
    return Array.from({ length: this.assignment.partitions }, (_, partition) => ({ topic, partition }));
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

  private flush(): Promise<string | undefined> {
    const record = JSON.stringify({ flush: true, time: FLUSH_TIME });
    return this.persistently("flush", async (client) => {
      for (const partition of this.partitionsOf(this.assignment.input)) await client.send(partition, [record]);
    });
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

function rounded(figures: Record<string, number | string | boolean>): Record<string, number | string | boolean> {
  const round = (value: number | string | boolean) =>
    typeof value === "number" ? Math.round(value * 100) / 100 : value;
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, round(value)]));
}
