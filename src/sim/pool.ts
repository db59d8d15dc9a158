import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Result, Verdict } from "../../checkers/result.js";
import { UserError } from "../env/errors.js";
import type { Scenario } from "./scenario.js";

export interface Outcome {
  /** "crashed" when the simulation itself threw or hung. */
  readonly verdict: Verdict | "crashed";
  readonly forbidden: readonly string[];
  readonly reason?: string;
  /** Absent after a crash. */
  readonly result?: Result;
  readonly simulatedMs: number;
  readonly realMs: number;
}

/** Virtual time cannot end a loop that never waits, so real time bounds each scenario. */
const LEAST_DEADLINE_MS = 300_000;
const DEADLINE_MS_AN_OPERATION = 100;
/** A simulation makes many short-lived objects, and a large young generation collects them cheaply. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 96 };

/** A thread that simulates. It is started again after a crash. */
class Simulator {
  private worker: Worker | undefined;

  readonly run = (scenario: Scenario): Promise<Outcome> => {
    this.worker ??= new Worker(new URL("worker.js", import.meta.url), { resourceLimits: RESOURCE_LIMITS });
    const { worker } = this;
    const { workload, timeLimit } = scenario.spec;
    const deadlineMs = Math.min(LEAST_DEADLINE_MS + workload.rate * timeLimit * DEADLINE_MS_AN_OPERATION, 2 ** 31 - 1);
    return new Promise((resolve, reject) => {
      const crashed = (reason: string): void => {
        clearTimeout(timer);
        void this.stop();
        resolve({ verdict: "crashed", forbidden: [], reason, simulatedMs: 0, realMs: 0 });
      };
      const timer = setTimeout(crashed, deadlineMs, `it had not ended after ${deadlineMs / 1000} s`);
      worker.removeAllListeners("error").on("error", (error) => crashed(error.stack ?? error.message));
      worker.once("message", (answer: Outcome | string) => {
        clearTimeout(timer);
        if (typeof answer === "string") reject(new UserError(answer));
        else resolve(answer);
      });
      worker.postMessage(scenario);
    });
  };

  async stop(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }
}

/** Does each job on one of the machine's cores. */
export async function onAllCores<Job>(
  jobs: Iterable<Job>,
  work: (job: Job, simulate: (scenario: Scenario) => Promise<Outcome>) => Promise<void>,
): Promise<void> {
  const queue = jobs[Symbol.iterator]();
  const simulators = Array.from({ length: availableParallelism() }, () => new Simulator());
  try {
    await Promise.all(
      simulators.map(async ({ run }) => {
        for (let next = queue.next(); !next.done; next = queue.next()) await work(next.value, run);
      }),
    );
  } finally {
    await Promise.all(simulators.map((simulator) => simulator.stop()));
  }
}
