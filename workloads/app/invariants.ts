import { DeadlineError, sleep } from "../../src/env/wait.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { EndState } from "../../src/systems/app/app.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { describe, isSlip } from "../../src/systems/app/user-code.js";

/** A rule may look at state that no output shows, so that state too gets a while to come to rest. */
const REST_MS = 5000;
const AGAIN_MS = 500;
const MESSAGE_CHARACTERS = 1000;

/** Records whether each of the file's invariants holds. */
export async function checkInvariants(run: RunContext, file: AppFile, state: () => EndState<unknown>): Promise<void> {
  const { clock } = run.env;
  const { invariants, retryTimeout } = file.app;
  const process = run.newProcess();
  const deadlineMs = clock.monotonicMs() + (retryTimeout === undefined ? REST_MS : retryTimeout * 1000);
  for (const name of Object.keys(invariants)) {
    const operation = { f: "invariant", value: name };
    await run.history.perform(process, operation, async () => {
      for (; ; await sleep(clock, AGAIN_MS)) {
        const error = await breachOf(name, file, state());
        if (error === undefined) return { type: "ok", ...operation };
        if (clock.monotonicMs() >= deadlineMs) return { type: "fail", ...operation, error };
      }
    });
  }
}

async function breachOf(name: string, { app, code }: AppFile, state: EndState<unknown>): Promise<string | undefined> {
  const field = `invariants.${name}`;
  try {
    return (await code.attempt(field, () => app.invariants[name](state))) === false ? "it gave false" : undefined;
  } catch (error) {
    if (!isVerdict(error)) throw code.blame(field, error);
    return describe(error).trim().replace(/\s+/g, " ").slice(0, MESSAGE_CHARACTERS);
  }
}

/** The errors of sockets and databases have a code. They, and slips, say that the rule could not be checked. */
function isVerdict(error: unknown): boolean {
  const { code = "ERR_ASSERTION" } = Object(error);
  return code === "ERR_ASSERTION" && !isSlip(error) && !(error instanceof TypeError || error instanceof DeadlineError);
}
