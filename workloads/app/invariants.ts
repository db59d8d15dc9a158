import type { Clock } from "../../src/env/env.js";
import { DeadlineError, sleep } from "../../src/env/wait.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { EndState } from "../../src/systems/app/app.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { describe, isSlip } from "../../src/systems/app/user-code.js";

/** A rule may look at state that no output shows, so that state too gets a while to come to rest. */
const REST_MS = 5000;
const SPOT_REST_MS = 1000;
const AGAIN_MS = 250;
const MESSAGE_CHARACTERS = 1000;

type State = () => EndState<unknown>;

/** Records whether each of the file's invariants holds. */
export async function checkInvariants(run: RunContext, file: AppFile, state: State): Promise<void> {
  const { clock } = run.env;
  const { invariants, retryTimeout } = file.app;
  const process = run.newProcess();
  const deadlineMs = clock.monotonicMs() + (retryTimeout === undefined ? REST_MS : retryTimeout * 1000);
  for (const name of Object.keys(invariants)) {
    const operation = { f: "invariant", value: name };
    await run.history.perform(process, operation, async () => {
      const error = await lastingBreach(clock, deadlineMs, () => breachOf(name, file, state()));
      return error === undefined ? { type: "ok", ...operation } : { type: "fail", ...operation, error };
    });
  }
}

/** Tries the invariants between two faults. That judges nothing: it tells which fault broke one that fails at the end. */
export class SpotChecks {
  /** Whether each held when it was last tried. One that fails before any fault is about the end alone, and is dropped. */
  private readonly held: Map<string, boolean | undefined>;
  private process: number | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly file: AppFile,
  ) {
    this.held = new Map(Object.keys(file.app.invariants).map((name) => [name, undefined]));
  }

  areDue(): boolean {
    return this.held.size > 0;
  }

  async take(state: State): Promise<void> {
    const { clock } = this.run.env;
    this.process ??= this.run.newProcess();
    for (const [name, held] of this.held) {
      const operation = { f: "spot-check", value: name };
      const deadlineMs = clock.monotonicMs() + (held === false ? 0 : SPOT_REST_MS);
      const { type } = await this.run.history.perform(this.process, operation, () =>
        lastingBreach(clock, deadlineMs, () => breachOf(name, this.file, state())).then(
          (error) => (error === undefined ? { type: "ok", ...operation } : { type: "fail", ...operation, error }),
          (error) => ({ type: "info", ...operation, error: describe(error) }),
        ),
      );
      if (type === "info") this.process = this.run.newProcess();
      if (type !== "ok" && held === undefined) this.held.delete(name);
      else if (type !== "info") this.held.set(name, type === "ok");
    }
  }
}

async function lastingBreach(
  clock: Clock,
  deadlineMs: number,
  breach: () => Promise<string | undefined>,
): Promise<string | undefined> {
  for (; ; await sleep(clock, AGAIN_MS)) {
    const error = await breach();
    if (error === undefined || clock.monotonicMs() >= deadlineMs) return error;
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
