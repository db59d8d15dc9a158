import { UserError } from "../src/env/errors.js";
import { type Fault, NoEffectError } from "../src/harness/fault.js";

export interface FaultCommands {
  /** Says what went wrong, if anything. */
  inject(): Promise<string | undefined>;
  heal(): Promise<void>;
}

/** A fault that the user's own commands inject and heal. Their word is its only proof. */
export function commandFault({ inject, heal }: FaultCommands): Fault {
  return {
    lane: "command",
    triesOnce: true,
    draw({ target }) {
      if (target !== undefined) throw new UserError("the command fault takes no target");
      return { nodes: [], description: "run the --inject command" };
    },
    prepare: () => ({
      async apply() {
        const problem = await inject();
        if (problem !== undefined) throw new NoEffectError(`the --inject command ${problem}`);
        return "the --inject command ended with status 0";
      },
      heal,
    }),
  };
}
