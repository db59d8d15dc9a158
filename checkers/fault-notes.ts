import { isFields } from "../src/history/datum.js";
import { NODE_HALT } from "../src/history/event.js";
import type { Timeline } from "../src/history/timeline.js";

/** What the reader of a verdict must know of the faults: those beyond the system's promises, and nodes that rightly stopped. */
export function faultNotes({ nemesis, events }: Timeline, isViolated: boolean): string[] {
  const byReason = new Map<string, string>();
  const halts = new Map<string, string>();
  const outcome = isViolated ? "That may explain what was found" : "So it may not survive the next";
  for (const { event, fields } of nemesis) {
    const { unpromised, description } = isFields(fields.value) ? fields.value : { unpromised: null, description: null };
    if (typeof description !== "string") continue;
    const line = events.line[event];
    if (fields.f === NODE_HALT && !halts.has(description)) halts.set(description, `${description} (line ${line}).`);
    if (fields.type === "ok" && typeof unpromised === "string" && !byReason.has(unpromised)) {
      const fault = `the fault on line ${line} (${description})`;
      byReason.set(unpromised, `The system does not promise to survive ${fault}. ${outcome}. ${unpromised}`);
    }
  }
  return [...byReason.values(), ...halts.values()];
}
