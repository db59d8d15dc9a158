import { isHang } from "../../src/clients/client.js";
import { UserError } from "../../src/env/errors.js";
import { sleep } from "../../src/env/wait.js";
import type { RunContext, Worker } from "../../src/harness/workload.js";
import type { Assignment } from "../../src/systems/pipeline/pipeline.js";
import { FIRST_TIME, keyName, type Send } from "./generator.js";
import type { Ledger } from "./ledger.js";
import { Patience, type TopicReader } from "./reader.js";

const PROBE_MS = 400;
/** A program may lose a race as it starts. One that ends this often before any fault will not come right. */
const FALSE_STARTS = 3;
const QUOTED_CHARACTERS = 200;

interface Silence {
  readonly error: string;
  /** Whether the broker took the last inputs, so that the silence is the pipeline's. */
  readonly wereTaken: boolean;
}

/** Finds out whether the pipeline works, by sending it inputs of the harness's own until each partition has one answered. */
export class Prober {
  constructor(
    private readonly run: RunContext,
    private readonly assignment: Assignment,
    private readonly ledger: Ledger,
    private readonly output: TopicReader,
    private readonly openWorker: (process: number) => Worker,
  ) {}

  /** Before any fault. Faults that hit a program which is still starting would test nothing. */
  async awaitFirstOutputs(): Promise<void> {
    const { run, ledger } = this;
    const { windowMs, latenessMs } = this.assignment.eventTime;
    // They stay behind the workload's times, or they would make its inputs late.
    const lastTime = FIRST_TIME - 4 * (windowMs + latenessMs);
    const crasher = () => run.lateNodes().find(({ exits }) => exits >= FALSE_STARTS);
    const silence = await this.probe(
      (round) => Math.min(lastTime, 2 * windowMs * (round + 1)),
      () => crasher() !== undefined,
    );
    if (silence === undefined) return;

    const crashed = crasher();
    if (crashed) throw await run.blame(crashed.name, `ended ${crashed.exits} times before any fault, and never worked`);
    const stray = JSON.stringify(ledger.stray)?.slice(0, QUOTED_CHARACTERS);
    const odd = stray === undefined ? "" : `, and the output ${stray} names no input`;
    const [node] = run.lateNodes();
    if (!silence.wereTaken || !node) throw new UserError(`even before any fault, ${silence.error}`);
    throw await run.blame(node.name, `never worked: even before any fault, ${silence.error}${odd}`);
  }

  /** After the faults. Gives what went wrong, if anything did. */
  async checkRecovery(): Promise<string | undefined> {
    const silence = await this.probe(() => this.ledger.latestTime + 2 * this.assignment.eventTime.windowMs);
    return silence?.error;
  }

  /** The times must rise from round to round, so that windows fire. */
  private async probe(timeOf: (round: number) => number, isHopeless = () => false): Promise<Silence | undefined> {
    const { run, ledger } = this;
    const patience = new Patience(run, () => ledger.covered);
    const probes = Array.from({ length: this.assignment.partitions }, () => [] as number[]);
    const startedAtMs = run.env.clock.monotonicMs();
    let hang: string | undefined;
    let process = run.newProcess();
    let worker = this.openWorker(process);
    try {
      for (let round = 0; ; round++) {
        const time = timeOf(round);
        const errors: string[] = [];
        for (const [partition, ids] of probes.entries()) {
          const id = ledger.newProbeId();
          const send: Send = { f: "send", partition, value: [[id, keyName(partition), 1, time]], "probe?": true };
          ids.push(id);
          const { type, error } = await run.history.perform(process, send, () => worker.invoke(send));
          if (type !== "ok") errors.push(String(error));
          if (isHang(error)) hang = String(error);
          if (type !== "info") continue;
          await worker.close();
          process = run.newProcess();
          worker = this.openWorker(process);
        }
        await sleep(run.env.clock, PROBE_MS);
        const silent = probes.findIndex((ids) => !ids.some((id) => ledger.isCovered(id)));
        if (silent < 0) return undefined;
        if (!patience.isOver() && !isHopeless()) continue;
        hang ??= this.output.hangSince(startedAtMs);
        return hang === undefined ? this.silenceOf(silent, errors) : { error: hang, wereTaken: false };
      }
    } finally {
      await worker.close();
    }
  }

  private silenceOf(partition: number, [error]: readonly string[]): Silence {
    if (error !== undefined) return { error: `the broker takes no input (${error})`, wereTaken: false };
    const seconds = this.run.patienceMs / 1000;
    return {
      error: `for ${seconds} s no output came for new inputs in partition ${partition}`,
      wereTaken: true,
    };
  }
}
