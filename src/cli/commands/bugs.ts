import type { Command } from "commander";
import { UserError } from "../../env/errors.js";
import { BUGS } from "../catalogue.js";
import { type Outcome, onAllCores } from "../sim/pool.js";
import { drawScenario, type Scenario } from "../sim/scenario.js";

/** Seeds are tried in order from 1, and none is passed over. */
const MOST_SEEDS = 5;

interface Verification {
  readonly passed: boolean;
  readonly detail: string;
}

export function register(program: Command): void {
  program
    .command("bugs")
    .description("list the published bugs that --bug can turn on")
    .argument("[name...]", "only these")
    .option("--verify", "show in simulation that each is caught when on, and that the same seeds are valid when off")
    .action(async (chosen: string[], { verify }: { verify?: boolean }) => {
      const unknown = chosen.find((name) => !Object.hasOwn(BUGS, name));
      if (unknown) throw new UserError(`there is no bug "${unknown}"; \`weirtest bugs\` lists them`);
      const names = chosen.length > 0 ? chosen : Object.keys(BUGS);
      if (verify) process.exitCode = await verifyAll(names);
      else console.log(names.map(describe).join("\n\n"));
    });
}

function describe(name: string): string {
  const { modelledOn, mechanism, showsAs } = BUGS[name];
  return `${name}\n  ${mechanism}.\n  Modelled on ${modelledOn}. Shows as ${showsAs.join(" or ")}.`;
}

async function verifyAll(names: readonly string[]): Promise<number> {
  const width = Math.max(...names.map((name) => name.length));
  let failed = 0;
  await onAllCores(names, async (name, simulate) => {
    const { passed, detail } = await verifyOne(name, simulate);
    if (!passed) failed++;
    console.log(`${passed ? "ok    " : "FAILED"}  ${name.padEnd(width)}  ${detail}`);
  });
  console.log(`${names.length - failed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}

async function verifyOne(bug: string, simulate: (scenario: Scenario) => Promise<Outcome>): Promise<Verification> {
  const spent = { realMs: 0, simulatedMs: 0 };
  for (let seed = 1; seed <= MOST_SEEDS; seed++) {
    const scenario = drawScenario({ bug }, seed);
    const on = await simulate(scenario);
    const off = await simulate({ ...scenario, options: { ...scenario.options, bug: undefined } });
    if (on.verdict === "crashed") return { passed: false, detail: `seed ${seed} crashed: ${on.reason}` };
    if (off.verdict !== true) {
      return {
        passed: false,
        detail: `seed ${seed} is not valid with the bug off: ${off.reason ?? off.forbidden.join(", ")}`,
      };
    }
    spent.realMs += on.realMs;
    spent.simulatedMs += on.simulatedMs;
    const found = BUGS[bug].showsAs.filter((name) => on.forbidden.includes(name));
    if (found.length === 0) continue;
    const time = `${(spent.realMs / 1000).toFixed(1)} s (${Math.round(spent.simulatedMs / 1000)} s simulated)`;
    return { passed: true, detail: `${found.join(", ")} by seed ${seed}, in ${time}; valid with it off` };
  }
  return { passed: false, detail: `no ${BUGS[bug].showsAs.join(" or ")} in seeds 1-${MOST_SEEDS}` };
}
