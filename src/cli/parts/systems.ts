import { z } from "zod";
import { UserError } from "../../env/errors.js";
import { builtinSystem } from "../../systems/builtin.js";
import type { System } from "../../systems/system.js";
import { brokerBug } from "../catalogue.js";
import { choiceFlag, pairsFlag } from "../flags.js";
import type { FlagGroup, RunOptions, Setting } from "./part.js";

const BUILTIN_SETTINGS = z.strictObject({ agents: z.coerce.number().int().min(2).max(16).default(2) });

function builtin(options: RunOptions): System {
  const settings = BUILTIN_SETTINGS.safeParse(options.set ?? {});
  if (!settings.success) throw new UserError("the built-in broker has one setting: --set agents=N, from 2 to 16");
  const transactionVersion = Number(options.transactionVersion ?? 2);
  return builtinSystem({ ...settings.data, transactionVersion, bug: brokerBug(options.bug) });
}

const SYSTEMS: Record<string, (options: RunOptions, setting: Setting) => System | Promise<System>> = { builtin };

export const SYSTEM_FLAGS: FlagGroup = {
  heading: "System:",
  flags: () => [
    choiceFlag("--system <name>", "the system under test", Object.keys(SYSTEMS)).default("builtin"),
    pairsFlag("--set <key=value>", "a setting of the system; may be repeated"),
    choiceFlag("--transaction-version <n>", "the newest transaction protocol that the system offers (default: 2)", [
      "1",
      "2",
    ]),
  ],
};

export async function makeSystem(options: RunOptions, setting: Setting): Promise<System> {
  return SYSTEMS[options.system](options, setting);
}
