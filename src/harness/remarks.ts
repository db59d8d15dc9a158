import type { Env } from "../env/env.js";
import { every, ignore, withDeadline } from "../env/wait.js";
import type { ReadySite, System } from "../systems/system.js";

const INTERVAL_MS = 3000;

/** Passes a system's remarks on to the user as they come, one for each subject. Returns the last look, which ends it. */
export function relayRemarks(env: Env, system: System, site: ReadySite): () => Promise<void> {
  const said = new Set<string>();
  async function look(): Promise<void> {
    if (!system.remarks) return;
    // A machine that does not answer is another part's to report.
    const remarks = await withDeadline(env.clock, INTERVAL_MS, "remarks", system.remarks(site)).catch(ignore);
    for (const { subject, text } of remarks ?? []) {
      if (!said.has(subject)) env.log(text);
      said.add(subject);
    }
  }
  const stop = every(env.clock, INTERVAL_MS, look);
  return () => {
    stop();
    return look();
  };
}
