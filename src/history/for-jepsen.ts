import type { Fields } from "./datum.js";
import { NEMESIS } from "./event.js";

const KNOWN_TO_JEPSEN: readonly unknown[] = ["send", "poll", "txn", "assign", "subscribe", "crash"];

/**
 * Turns each event into those to write now for Jepsen's Kafka checker, which fails unless a history ends in its final
 * polls. So our bookkeeping goes, and so does a node's exit after the last poll.
 */
export function selectForJepsen(): (event: Fields) => Fields[] {
  let isInFinalReads = false;
  const held: Fields[] = [];
  // The mark would promise an end-final-read.
  return ({ "final-read?": isFinal, ...event }) => {
    isInFinalReads ||= isFinal === true;
    if (event.process !== NEMESIS) return KNOWN_TO_JEPSEN.includes(event.f) ? [...held.splice(0), event] : [];
    if (!isInFinalReads) return [event];
    held.push(event);
    return [];
  };
}
