import { type Fields, toJson } from "../src/history/datum.js";
import type { Archive } from "../src/history/read.js";
import { NONE } from "../src/history/store/columns.js";
import { lastEventOf, OUTCOMES, type Timeline } from "../src/history/timeline.js";
import { abridged, type Citing } from "./abridge.js";
import type { Findings } from "./findings.js";
import type { Evidence, Example } from "./result.js";

/** With `marksGaps`, GAP stands wherever something was cut from a quoted operation. */
export type ExampleMaker = (findings: Findings, index: number, marksGaps?: boolean) => Example;

/** Makes examples by fetching the operations that a finding names. */
export function exampleMaker(archive: Archive, timeline: Timeline): ExampleMaker {
  const { ops, events, processes } = timeline;
  const timeOf = (event: number) => (Number.isNaN(events.time[event]) ? null : events.time[event]);

  // Many examples in a row often cite one huge final poll.
  const recent = new Map<number, Fields>();
  function fetch(event: number): Fields {
    const fields = recent.get(event) ?? archive.event(event);
    recent.delete(event);
    recent.set(event, fields);
    if (recent.size > 8) recent.delete(recent.keys().next().value as number);
    return fields;
  }

  function evidence(role: string, op: number, citing: Citing, marksGaps: boolean): Evidence {
    const event = lastEventOf(timeline, op);
    const quoted = abridged(fetch(event), citing, marksGaps);
    return {
      role,
      process: processes[ops.process[op]],
      outcome: OUTCOMES[ops.outcome[op]],
      line: events.line[event],
      time: timeOf(event),
      invokeLine: events.line[ops.invocation[op]],
      invokeTime: timeOf(ops.invocation[op]),
      event: toJson(quoted.event) as Evidence["event"],
      ...(quoted.isCut ? { abridged: true } : {}),
    };
  }

  return (findings, index, marksGaps = false) => {
    const { operations, ...citing } = findings.claim(index);
    const cited = operations.filter(([, op]) => op !== NONE);
    return { ...citing, operations: cited.map(([role, op]) => evidence(role, op, citing, marksGaps)) };
  };
}
