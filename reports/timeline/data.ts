/** What the timeline is drawn from. The page holds it as JSON, so that the browser can draw it again at any zoom. */

import type { AxisUnit } from "../words.js";

export interface Stretch {
  readonly from: number;
  readonly to: number;
}

export interface TimelineData extends Stretch {
  readonly unit: AxisUnit;
  readonly incidents: readonly IncidentMark[];
  /** Faults, rebalances and checkpoints. */
  readonly tracks: readonly Track[];
  /** Who does the operations, as in "Process" and "Processes". */
  readonly actor: { readonly noun: string; readonly plural: string };
  /** The labels of the operations' rows. */
  readonly lanes: readonly string[];
  /** In order of invocation. */
  readonly ops: readonly Op[];
  readonly opCount: number;
  /** Present when `ops` is not all of them. */
  readonly overview?: Overview;
  readonly plots: readonly Plot[];
}

export interface IncidentMark extends Stretch {
  readonly number: number;
  readonly title: string;
  /** What a link to it zooms in on. */
  readonly focus: Stretch;
  /** Of the operations that prove it. */
  readonly lines: readonly number[];
}

export interface Track {
  readonly label: string;
  readonly style: "fault" | "event";
  readonly marks: readonly Mark[];
}

export interface Mark extends Stretch {
  readonly text: string;
  /** A fault that had no effect, or a checkpoint that did not complete. */
  readonly isVoid?: boolean;
}

export const OUTCOME_NAMES = ["ok", "fail", "info"] as const;

export interface Op extends Stretch {
  readonly lane: number;
  readonly process: string;
  /** Indexes OUTCOME_NAMES. */
  readonly outcome: number;
  readonly line: number;
  readonly text: string;
  /** For each key that it touched, the key and then the values that it sent or read. */
  readonly records: readonly (readonly string[])[];
  /** It is quoted on an incident's card. */
  readonly isEvidence?: true;
}

export interface Overview {
  /** The stretches whose operations are in `ops`. */
  readonly detailed: readonly Stretch[];
  /** By lane, for `ok` and for the other operations, a digit for each equal step of the axis: 0 for none, 9 for many. */
  readonly density: readonly (readonly string[])[];
}

/** Item `i` of each line covers the `step` from `start + i * step`. */
export interface Plot {
  readonly label: string;
  readonly unit: "ms" | "count";
  readonly start: number;
  readonly step: number;
  /** The first is drawn filled, and the second dashed. */
  readonly lines: readonly { readonly name: string; readonly values: readonly (number | null)[] }[];
}
