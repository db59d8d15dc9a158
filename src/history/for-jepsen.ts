import type { Fields } from "./datum.js";
import { type Header, NEMESIS } from "./event.js";

const KAFKA_WORKLOADS = ["queue", "abort"];
const KNOWN_TO_JEPSEN: readonly unknown[] = ["send", "poll", "txn", "assign", "subscribe", "crash"];

/**
 * Turns each event into those to write now for Jepsen's Kafka checker, which fails unless a history ends in its final
 * polls. So our bookkeeping goes, and so does a node's exit after the last poll. Other histories pass unchanged.
 */
export function selectForJepsen(header: Header | undefined): (event: Fields) => Fields[] {
  if (header === undefined || !KAFKA_WORKLOADS.includes(header.workload)) return (event) => [event];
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
