import type { Name } from "../../src/history/store/names.js";

/** Who does a history's operations, as the whole page calls them. */
export interface Actors {
  /** In the singular and the plural, as in "Process" and "Processes". */
  readonly noun: string;
  readonly plural: string;
  nameOf(process: Name): string;
}

export const PROCESSES: Actors = { noun: "Process", plural: "Processes", nameOf: String };
