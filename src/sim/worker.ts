import { parentPort } from "node:worker_threads";
import { UserError } from "../env/errors.js";
import type { Outcome } from "./pool.js";
import type { Scenario } from "./scenario.js";
import { forbiddenIn, runTrial } from "./trial.js";

// Every request makes a dozen small buffers, and each new pool is an allocation outside the heap.
Buffer.poolSize = 128 * 1024;

/** Simulates one scenario after another for the pool. Any other failure ends the thread, and the pool reports it. */
parentPort?.on("message", async (scenario: Scenario) => {
  const startedAtMs = performance.now();
  try {
    const { result, world } = await runTrial(scenario);
    const outcome: Outcome = {
      verdict: result.valid,
      forbidden: forbiddenIn(result),
      result,
      reason: result.reasons[0],
      simulatedMs: world.scheduler.nowMs,
      realMs: performance.now() - startedAtMs,
    };
    parentPort?.postMessage(outcome);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    parentPort?.postMessage(error.message);
  }
});
