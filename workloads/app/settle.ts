/** When to stop waiting for outputs that have not come. docs/apps.md gives the rule and its limits. */

import { sleep } from "../../src/env/wait.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { Backlog, Entry } from "./backlog.js";

const LOOK_MS = 50;
const ASK_AGAIN_MS = 1000;
/** No output that was owed has come for this long. */
const QUIET_MS = 5000;
/** How long ago an input was passed over: if it was also committed past, and if nothing shows that it was. */
const CONSUMED_MS = 15_000;
const PASSED_MS = 35_000;
/** An application that has come back to one input after a while may take somewhat longer over the next. */
const MARGIN = 1.5;

/** What the consumer groups say of the owed inputs. One that is `held` is still the application's to do. */
export type Standing = "held" | "consumed" | "unknown";

export interface Settling {
  readonly backlog: Backlog;
  /** The file's own word for how late a retry may be. */
  readonly retryMs: number | undefined;
  standingOf(owed: readonly Entry[]): Promise<Standing>;
}

/** It begins once every partition flows again. */
export async function settle({ env: { clock }, patienceMs }: RunContext, settling: Settling): Promise<void> {
  const { backlog, retryMs, standingOf } = settling;
  const startedAtMs = clock.monotonicMs();
  for (let askedAtMs = Number.NEGATIVE_INFINITY; ; await sleep(clock, LOOK_MS)) {
    const owed = backlog.owed();
    if (owed.length === 0) return;
    const nowMs = clock.monotonicMs();
    const quietMs = nowMs - Math.max(startedAtMs, backlog.answeredAtMs);
    if (quietMs >= Math.max(patienceMs, retryMs ?? 0)) return;
    if (quietMs < Math.max(retryMs ?? QUIET_MS, MARGIN * backlog.slowestReturnMs)) continue;
    if (nowMs - askedAtMs < ASK_AGAIN_MS) continue;
    askedAtMs = nowMs;
    const standing = await standingOf(owed);
    if (standing === "held") continue;
    // Once the oldest is lost the verdict stands, and the younger have had longer than any other input took.
    const oldestAtMs = owed.reduce((oldest, { passedAtMs = oldest }) => Math.min(oldest, passedAtMs), startedAtMs);
    if (nowMs - oldestAtMs >= (retryMs ?? (standing === "consumed" ? CONSUMED_MS : PASSED_MS))) return;
  }
}
