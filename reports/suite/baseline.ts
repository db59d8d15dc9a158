import { listed, plainName } from "../words.js";
import type { CaseRecord, SuiteRecord } from "./record.js";

export const CHANGE_TITLES = {
  new: "New",
  fixed: "Fixed",
  unchanged: "Still failing",
  gone: "Failed before, and not run now",
} as const;

export interface Change {
  readonly kind: keyof typeof CHANGE_TITLES;
  readonly name: string;
  readonly detail: string;
}

const hasRun = ({ status }: CaseRecord) => status !== "not-run" && status !== "skipped";

/** Cases are matched by name. Only one that ran and passed is fixed: one that did not run has proved nothing. */
export function changesSince(baseline: readonly CaseRecord[], { cases, shard }: SuiteRecord): Change[] {
  const before = new Map(baseline.filter(hasRun).map((each) => [each.name, each]));
  const now = new Map(cases.map((each) => [each.name, each]));
  const changes = cases.filter(hasRun).flatMap((each) => changeOf(before.get(each.name), each));
  for (const { name, status } of before.values()) {
    const current = now.get(name);
    // A case that this shard lacks is likely another shard's.
    const isMissing = current ? !hasRun(current) : shard === undefined;
    if (status !== "passed" && isMissing) changes.push({ kind: "gone", name, detail: `${status} in the baseline` });
  }
  const order = Object.keys(CHANGE_TITLES);
  return changes.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

function changeOf(before: CaseRecord | undefined, { name, status, anomalies, titles }: CaseRecord): Change[] {
  const was = before ? `${before.status} in the baseline` : "no result in the baseline";
  if (status === "passed") return before && before.status !== "passed" ? [{ kind: "fixed", name, detail: was }] : [];
  if (before?.status !== status) return [{ kind: "new", name, detail: `${status} now; ${was}` }];
  const added = Object.keys(anomalies)
    .filter((anomaly) => !Object.hasOwn(before.anomalies, anomaly))
    .map((anomaly) => plainName(anomaly, titles?.[anomaly]));
  if (added.length > 0) return [{ kind: "new", name, detail: `${status} before too, but now with ${listed(added)}` }];
  return [{ kind: "unchanged", name, detail: `${status} both times` }];
}

export const NO_CHANGES = "Nothing is new, and nothing was there to fix.";
