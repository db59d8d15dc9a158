import type { Op } from "../timeline/data.js";

/** An empty field matches everything. */
export interface Query {
  readonly key: string;
  readonly value: string;
  readonly process: string;
}

export function matches({ key, value, process }: Query, op: Op): boolean {
  if (process !== "" && op.process !== process) return false;
  if (key === "" && value === "") return true;
  return op.records.some((names) => (key === "" || names[0] === key) && (value === "" || names.includes(value, 1)));
}
