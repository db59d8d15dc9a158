import { type Fault, NoEffectError } from "../src/harness/fault.js";
import type { FaultAction } from "../src/harness/plan.js";
import { sparesOf } from "../src/systems/system.js";
import { applicationObstacle } from "./at-proxy.js";
import { launch, type Retirement, retire } from "./instances.js";

export interface Restart extends FaultAction {
  /** A role or a node. Without one, it is every instance. */
  readonly who?: string;
}

/** Replaces the application's instances one after another, each by SIGTERM. */
export const restart: Fault<Restart> = {
  lane: "process",

  unavailable(circumstances, who) {
    const instances = circumstances.system.application?.nodes;
    if (!instances || who === undefined) return applicationObstacle("the restart fault", circumstances);
    const known = new Set([...instances.map(({ role }) => role), ...instances.map(({ name }) => name)]);
    if (known.has(who)) return undefined;
    return `restart:${who} names no instance of the application; it can aim at ${[...known].join(", ")}`;
  },

  draw: ({ target: who }) => ({ nodes: [], who, description: `restart ${who ?? "each instance"} by SIGTERM` }),

  prepare(context, { who }) {
    const { system } = context.cluster;
    const wanted = (system.application?.nodes ?? [])
      .filter(({ name, role }) => [undefined, name, role].includes(who) && !sparesOf(system).includes(name))
      .map(({ name }) => name);
    const retired: Retirement[] = [];
    const restarted = (): string[] => retired.map(({ moment }) => moment.node);
    return {
      chosen: () => ({ nodes: restarted(), description: `restart ${restarted().join(", then ")} by SIGTERM` }),
      scene: () => retired[0],
      async apply() {
        for (const node of wanted) {
          if ((await context.nodes.state(node)) !== "running") continue;
          retired.push(await retire(context, node));
          await launch(context, [node]);
        }
        if (retired.length === 0) throw new NoEffectError("no instance was running");
        return `${retired.map(({ proof }) => proof).join("; ")}; each was started again before the next`;
      },
      heal: async () => {},
    };
  },
};
