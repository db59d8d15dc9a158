import { UserError } from "../src/env/errors.js";
import type { Random } from "../src/env/random.js";
import type { NodeSpec } from "../src/hosts/hosts.js";
import { DUTIES } from "./duties.js";

/** The nodes that have this role or this name; all of them when there is no target. */
export function nodesOf(
  nodes: readonly NodeSpec[],
  target: string | undefined,
  alsoKnown: readonly string[] = [],
): string[] {
  const found = nodes.filter(({ name, role }) => target === undefined || role === target || name === target);
  if (found.length > 0) return found.map(({ name }) => name);
  const known = new Set([
    ...nodes.map(({ role }) => role),
    ...nodes.map(({ name }) => name),
    ...Object.keys(DUTIES),
    ...alsoKnown,
  ]);
  throw new UserError(`no role or node is named "${target}"; a fault can aim at ${[...known].join(", ")}`);
}

export function majorityOf(count: number): number {
  return Math.floor(count / 2) + 1;
}

/** One, a minority, a majority or all. One is the likeliest, so that the system has time to do real work. */
export function victims(random: Random, candidates: readonly string[]): string[] {
  const { length } = candidates;
  const count = random.pick([1, 1, 1, Math.max(1, length - majorityOf(length)), majorityOf(length), length]);
  return random.shuffled(candidates).slice(0, count).sort();
}
