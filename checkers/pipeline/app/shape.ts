/** What the header of an application's history says of it. The checker needs nothing else of the app file. */

import { Damage, type Datum, entriesOf, isFields, isList, show } from "../../../src/history/datum.js";

export type AppShape = {
  readonly inputs: readonly End[];
  readonly outputs: readonly End[];
  readonly ordered: boolean;
  readonly invariants: readonly string[];
  /** The command line of the run, less its faults. */
  readonly command: string;
};

/** One of the file's inputs or outputs. */
export type End = {
  /** What one of its records is called, as in "order". */
  readonly name: string;
  /** Their partitions, by name. There are none if the file's own function writes it or reads it. */
  readonly topics: { readonly [topic: string]: number };
};

/** What the history calls a partition: those of all the inputs are numbered in one series, as are the outputs'. */
export interface Lane {
  /** Indexes the inputs, or the outputs. */
  readonly end: number;
  /** Absent from the one lane of an end that is no topic. */
  readonly at?: { readonly topic: string; readonly partition: number };
}

const MAX_PARTITIONS = 1024;

export function lanesOf(ends: readonly End[]): Lane[] {
  return ends.flatMap(({ topics }, end): Lane[] => {
    const lanes = Object.entries(topics).flatMap(([topic, length]) =>
      Array.from({ length }, (_, partition) => ({ end, at: { topic, partition } })),
    );
    return lanes.length > 0 ? lanes : [{ end }];
  });
}

export function parseShape(datum: Datum | undefined): AppShape {
  const damage = () =>
    new Damage(`the header's app must list its inputs, outputs and invariants, but is ${show(datum)}`);
  const { inputs, outputs, ordered, invariants, command } = isFields(datum) ? datum : ({} as Record<string, Datum>);
  function endsIn(list: Datum | undefined): End[] {
    if (!isList(list) || list.length === 0) throw damage();
    return list.map((end) => {
      if (!isFields(end) || typeof end.name !== "string" || !isFields(end.topics)) throw damage();
      const isCount = (count: Datum) => Number.isInteger(count) && Number(count) > 0 && Number(count) <= MAX_PARTITIONS;
      if (!entriesOf(end.topics).every(([, count]) => isCount(count))) throw damage();
      return { name: end.name, topics: end.topics as End["topics"] };
    });
  }
  if (!isList(invariants)) throw damage();
  return {
    inputs: endsIn(inputs),
    outputs: endsIn(outputs),
    ordered: ordered === true,
    invariants: invariants.map(String),
    command: typeof command === "string" ? command : "weirtest run",
  };
}
