/** When a fault was one that the system should have worked through. docs/availability.md gives the rules. */

import { type Datum, type Fields, isFields, isList } from "../../src/history/datum.js";
import { NODE_HALT, type Tolerance } from "../../src/history/event.js";
import type { Timeline } from "../../src/history/timeline.js";
import type { Progress } from "./stretches.js";

/** A fault, or a node's own exit. */
export interface Trouble {
  readonly kind: string;
  /** With its target. */
  readonly name: string;
  readonly line: number;
  /** Whether it is a fault that was seen to work. */
  readonly worked: boolean;
  readonly fromNs: number;
  /** When it was seen to work. */
  readonly provenNs: number;
  toNs: number;
  readonly nodes: readonly string[];
  readonly value: Fields;
}

export type Verdict = { readonly fromNs: number; readonly toNs: number } | { readonly whyNot: string };

const EXIT = "node-exit";
/** The user has set both the fault and the limit. */
const USERS_OWN = "command";

export function troublesOf({ nemesis, events }: Timeline): Trouble[] {
  const troubles: Trouble[] = [];
  const invokedNs = new Map<Datum | undefined, number>();
  const open = new Map<Datum | undefined, Trouble>();
  for (const { event, fields } of nemesis) {
    const [ns, line] = [events.time[event], events.line[event]];
    const value = isFields(fields.value) ? fields.value : {};
    const [, verb, kind = String(fields.f)] = /^(start|stop)-(.*)$/s.exec(String(fields.f)) ?? [];
    const nodes = kind === EXIT ? [String(value.node)] : textsIn(value.nodes);
    const name = typeof value.target === "string" ? `${kind}:${value.target}` : kind;
    const trouble = { kind, name, line, worked: false, fromNs: ns, provenNs: ns, toNs: Infinity, nodes, value };
    if (fields.type === "invoke") {
      if (verb !== "start") continue;
      invokedNs.set(value.id, ns);
    } else if (verb === "start") {
      const begun = { ...trouble, worked: fields.type === "ok", fromNs: invokedNs.get(value.id) ?? ns };
      invokedNs.delete(value.id);
      troubles.push(begun);
      open.set(value.id, begun);
    } else if (verb === "stop") {
      const healed = open.get(value.id);
      if (healed) healed.toNs = ns;
    } else if (kind === EXIT || kind === NODE_HALT) troubles.push({ ...trouble, toNs: kind === EXIT ? ns : Infinity });
  }
  // A history that is cut off may end in the middle of an injection.
  for (const ns of invokedNs.values()) {
    const span = { fromNs: ns, provenNs: ns, toNs: Infinity };
    troubles.push({ kind: "fault", name: "fault", line: 0, worked: false, ...span, nodes: [], value: {} });
  }
  return troubles.sort((a, b) => a.fromNs - b.fromNs);
}

export class Tolerability {
  constructor(
    private readonly tolerance: Tolerance,
    private readonly progress: Progress,
  ) {}

  /** For each, the time in which it is the latest trouble, and nothing earlier can excuse an outage. */
  verdicts(troubles: readonly Trouble[]): Verdict[] {
    let earlier: Trouble[] = [];
    return troubles.map((trouble, index) => {
      earlier = earlier.filter((other) => this.forgottenNs(other) > trouble.fromNs);
      const verdict = this.verdict(trouble, earlier, troubles[index + 1]?.fromNs ?? Infinity);
      earlier.push(trouble);
      return verdict;
    });
  }

  private verdict(trouble: Trouble, earlier: readonly Trouble[], toNs: number): Verdict {
    if (!this.isUnderstood(trouble)) return { whyNot: "no system promises to work through it" };
    const isInTurn = this.tolerance.inTurn.includes(trouble.kind);
    const tolerates = (others: readonly string[]): boolean =>
      (isInTurn ? trouble.nodes.map((node) => [node]) : [trouble.nodes]).every((own) =>
        this.canLose([...own, ...others]),
      );
    if (!tolerates([])) return { whyNot: `the system cannot do without ${trouble.nodes.join(", ")}` };

    // The last to clear are taken first. As many of them may stay as the system can bear.
    const clearing = earlier.map((other) => ({ other, ns: this.clearedNs(other, trouble) }));
    const out: string[] = [];
    for (const { other, ns } of clearing.sort((a, b) => (a.ns === b.ns ? 0 : b.ns - a.ns))) {
      out.push(...other.nodes);
      const isKnown = other.kind !== USERS_OWN && trouble.kind !== USERS_OWN && this.isUnderstood(other);
      if (ns <= trouble.fromNs) break;
      if (isKnown && tolerates(out)) continue;
      if (ns < Math.min(toNs, trouble.toNs)) return { fromNs: ns, toNs };
      return { whyNot: `the system may not have got over the ${other.name} on line ${other.line}` };
    }
    return { fromNs: trouble.fromNs, toNs };
  }

  /** Whether it takes its nodes wholly out, and does nothing else. */
  private isUnderstood({ kind, nodes, value }: Trouble): boolean {
    const { stops, inTurn, groups } = this.tolerance;
    if ([USERS_OWN, EXIT, NODE_HALT].includes(kind)) return true;
    if (kind !== "partition") return nodes.length > 0 && (stops.includes(kind) || inTurn.includes(kind));
    const cuts = new Set((isList(value.cuts) ? value.cuts : []).map((cut) => textsIn(cut).join(">")));
    const rest = groups.flatMap((group) => group.nodes).filter((node) => !nodes.includes(node));
    return nodes.every((a) => rest.every((b) => cuts.has(`${a}>${b}`) && cuts.has(`${b}>${a}`)));
  }

  private canLose(lost: readonly string[]): boolean {
    const { groups } = this.tolerance;
    if (!lost.every((node) => groups.some(({ nodes }) => nodes.includes(node)))) return false;
    return groups.every(({ nodes, mayLose }) => nodes.filter((node) => lost.includes(node)).length <= mayLose);
  }

  /** A clock that was ahead delays a time-out by as much. */
  private forgottenNs({ toNs, value: { offsetMs } }: Trouble): number {
    return toNs + (this.tolerance.recoveryMs + Math.abs(typeof offsetMs === "number" ? offsetMs : 0)) * 1e6;
  }

  /**
   * A healed node may take its time to come back. A write that succeeds while others are out shows that enough have,
   * where every write needs those nodes.
   */
  private clearedNs(healed: Trouble, now: Trouble): number {
    const { progress, tolerance } = this;
    const forgottenNs = this.forgottenNs(healed);
    if (healed.nodes.length === 0) return Math.min(forgottenNs, progress.firstWriteFrom(healed.toNs));
    const shows = (node: string) => tolerance.groups.some((group) => group.showsInWrites && group.nodes.includes(node));
    const isShown = [...healed.nodes, ...now.nodes].every(shows) && healed.value.offsetMs === undefined;
    return Math.min(forgottenNs, isShown ? progress.firstWriteFrom(Math.max(healed.toNs, now.provenNs)) : Infinity);
  }
}

function textsIn(list: Datum | undefined): string[] {
  return isList(list) ? list.map(String) : [];
}
