import { type Datum, entriesOf, type Fields, isFields, isList, toJson } from "../src/history/datum.js";
import type { Archive } from "../src/history/read.js";
import { NONE } from "../src/history/store/columns.js";
import { lastEventOf, OUTCOMES, type Timeline } from "../src/history/timeline.js";
import type { Findings } from "./findings.js";
import type { Evidence, Example, RecordFact } from "./result.js";

/** The most items of a list or a map, and characters of a string, that evidence quotes. */
const MAX_ITEMS = 12;
const MAX_TEXT = 500;

/** Makes examples by fetching the operations that a finding names. */
export function exampleMaker(archive: Archive, timeline: Timeline): (findings: Findings, index: number) => Example {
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

  function evidence(role: string, op: number, records: readonly RecordFact[]): Evidence {
    const event = lastEventOf(timeline, op);
    const abridger = new Abridger(records);
    const quoted = entriesOf(fetch(event)).map(([name, value]) => [name, toJson(abridger.cut(value))]);
    return {
      role,
      process: processes[ops.process[op]],
      outcome: OUTCOMES[ops.outcome[op]],
      line: events.line[event],
      time: timeOf(event),
      invokeLine: events.line[ops.invocation[op]],
      invokeTime: timeOf(ops.invocation[op]),
      event: Object.fromEntries(quoted),
      ...(abridger.hasCut ? { abridged: true } : {}),
    };
  }

  return (findings, index) => {
    const { sentence, operations, ...facts } = findings.claim(index);
    const cited = operations.filter(([, op]) => op !== NONE);
    return { sentence, ...facts, operations: cited.map(([role, op]) => evidence(role, op, facts.records ?? [])) };
  };
}

/** Cuts long lists and maps down to the stretches around the records that an example is about. */
class Abridger {
  hasCut = false;

  constructor(private readonly records: readonly RecordFact[]) {}

  cut(datum: Datum, key?: string): Datum {
    if (typeof datum === "string" && datum.length > MAX_TEXT) {
      this.hasCut = true;
      return `${datum.slice(0, MAX_TEXT)}…`;
    }
    if (isList(datum)) return this.keep(datum, (item) => this.matters(item, key)).map((item) => this.cut(item ?? null));
    if (!isFields(datum)) return datum;
    const kept = this.keep(entriesOf(datum), ([name]) => this.records.some((record) => String(record.key) === name));
    return Object.fromEntries(kept.map(([name, value]) => [name, this.cut(value, name)]));
  }

  /** Whether a list's item is, or is a step that holds, one of the records. */
  private matters(item: Datum, key: string | undefined): boolean {
    if (!isList(item)) return false;
    const [first, second, third] = item;
    if (isFields(second)) {
      return entriesOf(second).some(([name, list]) => isList(list) && list.some((pair) => this.matters(pair, name)));
    }
    return this.records.some((record) =>
      first === "send"
        ? String(record.key) === String(second) && record.value === (isList(third) ? third[1] : third)
        : String(record.key) === key && record.offset === first,
    );
  }

  private keep<T>(items: readonly T[], matters: (item: T) => boolean): readonly T[] {
    if (items.length <= MAX_ITEMS) return items;
    this.hasCut = true;
    const marks = items.map(matters);
    const near = items.filter((_, i) => marks[i - 1] || marks[i] || marks[i + 1]);
    return near.length > 0 ? near.slice(0, MAX_ITEMS) : items.slice(0, MAX_ITEMS / 4);
  }
}
