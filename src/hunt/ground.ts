import type { Result } from "../../checkers/result.js";
import { UserError } from "../env/errors.js";
import type { Drawn } from "./search.js";

/** A run was refused before its workload began. */
export class RefusalError extends UserError {}

export interface Tried {
  readonly result: Result;
  readonly simulatedMs: number;
  /** Saves the trial as a run directory, with its report and, if it failed, its replay file. */
  keep(folder: string): Promise<void>;
}

/** Resolves with nothing for a trial that was interrupted before it had proven anything. */
export type Attempt = (drawn: Drawn) => Promise<Tried | undefined>;

/** Where a hunt's trials run: in simulation or on real processes. */
export interface Ground {
  readonly isSimulated: boolean;
  /** Works through the numbers, several at once if it can, and leaves nothing running. */
  each(numbers: Iterable<number>, work: (number: number, attempt: Attempt) => Promise<void>): Promise<void>;
}
