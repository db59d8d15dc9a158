import type { Fault } from "../src/harness/fault.js";
import { aimable } from "./aimable.js";
import { withCrashPoints } from "./crash-point.js";
import { changeState } from "./process-state.js";
import { victims } from "./targets.js";

export const kill: Fault = withCrashPoints(
  "kill",
  aimable("kill", {
    lane: "process",
    stopsNodes: true,
    draw(aim) {
      const chosen = victims(aim);
      return { nodes: chosen, description: `kill ${chosen.join(", ")}` };
    },
    prepare(context, { nodes }) {
      let gone: string[] = [];
      return {
        hit: () => gone,
        async apply() {
          gone = await changeState(context, nodes, "down", (node) => context.nodes.kill(node));
          return `the process of ${gone.join(", ")} is gone`;
        },
        // It does not wait for readiness, so the next fault can land in the middle of a recovery.
        async heal() {
          await Promise.all(nodes.map((node) => context.nodes.restart(node)));
        },
      };
    },
  }),
);
