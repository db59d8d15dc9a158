import type { Analysis } from "../../checkers/analyse.js";
import type { AnomalyName } from "../../checkers/catalogue.js";
import type { Findings } from "../../checkers/findings.js";
import { NONE, noRows } from "../../src/history/store/columns.js";
import type { Axis, Span } from "./axis.js";
import { familyOf, subjectsOf } from "./subjects.js";

/** The findings of one anomaly within an incident. It spans the operations at which they began. */
export interface Symptom extends Span {
  readonly findings: Findings;
  readonly count: number;
  /** The index of the earliest, and the operation at which that one began, or NONE. */
  readonly first: number;
  readonly origin: number;
  /** Rows of the history's keys. */
  readonly keys: Set<number>;
}

/** Forbidden findings that belong together. Its span is that of its first symptom. */
export interface Incident extends Span {
  /** Counted from 1, gravest first and then in order of time. */
  readonly number: number;
  /** The first is the one that tells it best. */
  readonly symptoms: readonly Symptom[];
}

class DisjointSets {
  private readonly parent: Int32Array;

  constructor(size: number) {
    this.parent = noRows(size);
  }

  rootOf(member: number): number {
    const { parent } = this;
    let root = member;
    while (parent[root] !== NONE) {
      if (parent[parent[root]] !== NONE) parent[root] = parent[parent[root]];
      root = parent[root];
    }
    return root;
  }

  join(a: number, b: number): void {
    const [first, second] = [this.rootOf(a), this.rootOf(b)];
    if (first !== second) this.parent[Math.max(first, second)] = Math.min(first, second);
  }
}

/**
 * Two findings are of one incident if they concern the same record, the same transaction or neighbouring records,
 * or if they are of one family and began at about the same time. Every forbidden finding is in exactly one incident.
 */
export function incidentsOf(analysis: Analysis, axis: Axis): Incident[] {
  const forbidden = [...analysis.findings.values()].filter(({ name }) => !analysis.result.anomalies[name]?.allowed);
  const total = forbidden.reduce((sum, { count }) => sum + count, 0);
  if (total === 0) return [];
  const subjects = subjectsOf(analysis);
  const sets = new DisjointSets(total);
  const origins = noRows(total);
  const firstToTouch = noRows(subjects.count);
  const periods = new Map<string, Periods>();
  const familyOfFinding = new Uint8Array(total);
  let id = 0;
  const touch = (thing: number) => {
    if (firstToTouch[thing] === NONE) firstToTouch[thing] = id;
    else sets.join(id, firstToTouch[thing]);
  };
  for (const findings of forbidden) {
    const family = periods.get(familyOf(findings.name)) ?? new Periods(sets, axis.near);
    periods.set(familyOf(findings.name), family);
    familyOfFinding.fill([...periods.values()].indexOf(family), id, id + findings.count);
    for (let index = 0; index < findings.count; index++, id++) {
      origins[id] = subjects.visit(findings.name, findings.at(index), touch);
      // A mere echo joins nothing by its time: one final read skips every record that was ever lost.
      if (familyOfFinding[sets.rootOf(id)] !== familyOfFinding[id]) continue;
      family.add(id, origins[id] === NONE ? axis.to : axis.end(origins[id]));
    }
  }
  for (const family of periods.values()) family.joinNeighbours();
  return gather(forbidden, sets, origins, axis);
}

/** Joins findings that follow one another within `near`, in linear time. */
class Periods {
  private readonly periods = new Map<number, { id: number; from: number; to: number }>();

  constructor(
    private readonly sets: DisjointSets,
    private readonly near: number,
  ) {}

  add(id: number, at: number): void {
    const index = Math.floor(at / this.near);
    const period = this.periods.get(index);
    if (period === undefined) {
      this.periods.set(index, { id, from: at, to: at });
      return;
    }
    this.sets.join(id, period.id);
    period.from = Math.min(period.from, at);
    period.to = Math.max(period.to, at);
  }

  joinNeighbours(): void {
    for (const [index, { id, to }] of this.periods) {
      const next = this.periods.get(index + 1);
      if (next && next.from - to <= this.near) this.sets.join(id, next.id);
    }
  }
}

type Draft = { -readonly [field in keyof Symptom]: Symptom[field] };

function gather(forbidden: readonly Findings[], sets: DisjointSets, origins: Int32Array, axis: Axis): Incident[] {
  const byRoot = new Map<number, Draft[]>();
  let id = 0;
  for (const findings of forbidden) {
    for (let index = 0; index < findings.count; index++, id++) {
      const origin = origins[id];
      const root = sets.rootOf(id);
      if (root === id) byRoot.set(root, []);
      const symptoms = byRoot.get(root) as Draft[];
      if (symptoms.at(-1)?.findings !== findings) {
        symptoms.push({ findings, count: 0, first: index, origin, from: axis.to, to: axis.from, keys: new Set() });
      }
      const symptom = symptoms[symptoms.length - 1];
      symptom.count++;
      symptom.from = Math.min(symptom.from, origin === NONE ? axis.to : axis.start(origin));
      symptom.to = Math.max(symptom.to, origin === NONE ? axis.to : axis.end(origin));
      if (origin !== NONE && origin < symptom.origin) Object.assign(symptom, { first: index, origin });
      const { key } = findings.at(index);
      if (key !== NONE) symptom.keys.add(key);
    }
  }
  return [...byRoot.values()]
    .sort(([a], [b]) => forbidden.indexOf(a.findings) - forbidden.indexOf(b.findings) || a.from - b.from)
    .map(withBestFirst)
    .map((symptoms, index) => ({ number: index + 1, symptoms, from: symptoms[0].from, to: symptoms[0].to }));
}

/** The most records that a torn transaction is taken to account for. */
const RECORDS_PER_TEAR = 3;
const HALVES_OF_A_TEAR: readonly AnomalyName[] = ["lost-write", "G1a", "unseen"];

/** The gravest symptom leads, unless torn transactions account for it. A truncation tears some too, and is no tear. */
function withBestFirst(symptoms: readonly Symptom[]): readonly Symptom[] {
  const place = symptoms.findIndex(({ findings }) => findings.name === "torn-transaction");
  if (place <= 0) return symptoms;
  const torn = symptoms[place];
  const isHalf = ({ findings }: Symptom) => HALVES_OF_A_TEAR.includes(findings.name);
  const isTear =
    symptoms.slice(0, place).every(isHalf) &&
    symptoms.filter(isHalf).every(({ count }) => count <= torn.count * RECORDS_PER_TEAR);
  return isTear ? [torn, ...symptoms.toSpliced(place, 1)] : symptoms;
}
