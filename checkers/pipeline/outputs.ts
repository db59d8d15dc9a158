import { type Datum, isFields, isList, show } from "../../src/history/datum.js";
import { NONE } from "../../src/history/store/columns.js";
import type { JobName } from "./contract.js";
import type { Inputs, Output } from "./tables.js";

const NUMBERS: Record<JobName, readonly string[]> = {
  "pass-through": ["amount", "time"],
  keyed: ["count", "sum"],
  window: ["start", "count", "sum"],
  salted: ["count", "sum"],
};

/** Reads one record of the output topic, or says how it breaks the contract. `keys` names each input's key. */
export function parseOutput(record: Datum, job: JobName, inputs: Inputs, keys: readonly string[]): Output | string {
  if (!isFields(record)) return "it is not a JSON object";
  const isLate = job === "window" && record.late === true;
  const namesOne = isLate || job === "pass-through" || job === "keyed";
  const ids = namesOne ? [record.id ?? null] : record.ids;
  if (!isList(ids) || ids.length === 0 || !ids.every(Number.isSafeInteger)) {
    return namesOne ? `its "id" is ${show(record.id)}` : `its "ids" are ${show(record.ids)}`;
  }
  const lacking = isLate ? undefined : NUMBERS[job].find((field) => !Number.isSafeInteger(record[field]));
  if (lacking !== undefined) return `its "${lacking}" is ${show(record[lacking])}, not a whole number`;

  const covers = (ids as number[]).map((id) => inputs.rowOf(id));
  for (const row of covers) {
    if (inputs.sendOp.cells[row] === NONE) return `nobody had sent input ${inputs.idOf(row)}`;
    const key = keys[inputs.key.cells[row]];
    if (key !== record.key) return `input ${inputs.idOf(row)} has the key ${show(key)}`;
  }
  const [first] = covers;
  if (
    job === "pass-through" &&
    (record.amount !== inputs.amount.cells[first] || record.time !== inputs.time.cells[first])
  ) {
    return `input ${inputs.idOf(first)} has the amount ${inputs.amount.cells[first]} and the time ${inputs.time.cells[first]}`;
  }
  const number = (field: string): number =>
    !isLate && NUMBERS[job].includes(field) ? Number(record[field]) : Number.NaN;
  return {
    key: inputs.key.cells[first],
    covers,
    isLate,
    start: number("start"),
    count: number("count"),
    sum: number("sum"),
  };
}
