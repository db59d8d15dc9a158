import type { AnomalyDefinitions } from "../checkers/anomaly.js";
import type { Result } from "../checkers/result.js";

/** A guarantee in plain words, and how much there was to judge it by. */
export interface Held {
  readonly guarantee: string;
  readonly judged: number;
  readonly unit: string;
}

/** Only what a check could have found, and would have failed the run for, is said to have held. */
export function guaranteesHeld(
  { evidence }: Result,
  definitions: AnomalyDefinitions,
  allows: (anomaly: string) => boolean,
): Held[] {
  return evidence.checks.flatMap(({ anomalies, judged, unit }) => {
    const forbidden = anomalies.filter((name) => !allows(name));
    const guarantees = new Set(forbidden.flatMap((name) => definitions[name]?.guarantee ?? []));
    return judged === 0 || guarantees.size === 0 ? [] : { guarantee: [...guarantees].join(" "), judged, unit };
  });
}
