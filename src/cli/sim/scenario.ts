import { Command, type Option } from "commander";
import { Random } from "../../env/random.js";
import type { Physics } from "../../env/sim/world.js";
import type { PlannedFault, PlannedOperation } from "../../harness/plan.js";
import { BUGS } from "../catalogue.js";
import { choiceFlag } from "../flags.js";
import { ALL_FAULTS } from "../parts/faults.js";
import type { RunOptions } from "../parts/part.js";
import { addRunFlags, resolveOptions } from "../run-options.js";

export interface Plan {
  readonly operations: readonly PlannedOperation[];
  readonly faults: readonly PlannedFault[];
}

/** All that decides a simulation. Without a plan, the operations and the faults are drawn from the seed. */
export interface Scenario {
  readonly options: RunOptions;
  readonly physics: Physics;
  readonly plan?: Plan;
}

const DEFAULTS = { timeLimit: 8, rate: 50 };
const WHOLE_GROUPS = ["Run:", "Workload:", "Faults:"];
const SINGLE_FLAGS = [
  "set",
  "transactionVersion",
  "acks",
  "idempotence",
  "isolation",
  "offsetReset",
  "autoCommit",
  "transactionTimeout",
  "requestTimeout",
];

/** The flags of `run` that mean something in a simulation. Their defaults are left out, since a seed draws many. */
export function simulatedFlags(): Option[] {
  const shared = addRunFlags(new Command()).options.filter(
    (flag) => WHOLE_GROUPS.includes(flag.helpGroupHeading ?? "") || SINGLE_FLAGS.includes(flag.attributeName()),
  );
  return [
    ...shared.map((flag) => flag.default(undefined)),
    choiceFlag("--system <name>", "only the built-in system can be simulated", ["builtin"]).hideHelp(),
    choiceFlag("--client <name>", "only kafkajs can be simulated", ["kafkajs"]).hideHelp(),
  ];
}

/** What the user gives wins, then a bug's preset, then what the seed draws. */
export function drawScenario(given: Partial<RunOptions>, seed: number): Scenario {
  const random = new Random(seed).fork("scenario");
  const physics = {
    latencyMs: random.pick([0.1, 0.5, 2, 5]),
    syncMs: random.pick([0.2, 1, 5]),
    // A shrunk case should need no fault that its plan does not show.
    resetChance: random.pick([0, 0, given.bug === undefined ? 1 / 2000 : 0]),
  };
  const agents = String(random.between(2, 3));
  const drawn = given.bug === undefined ? drawShape(given, random) : BUGS[given.bug].preset;
  return { physics, options: resolveOptions({ ...DEFAULTS, ...drawn, ...given, set: { agents, ...given.set }, seed }) };
}

function drawShape(given: Partial<RunOptions>, random: Random): Partial<RunOptions> {
  const drawnWorkload = random.pick(["queue", "queue", "queue", "queue", "queue", "abort", "pipeline", "pipeline"]);
  const unsafe = given.transactions === false || given.idempotence === false || (given.acks ?? "all") !== "all";
  const workload = given.workload ?? (unsafe ? "queue" : drawnWorkload);
  const common = {
    workload,
    nemesis: random.some([...ALL_FAULTS, "wire"]).join(","),
    faultInterval: random.pick([0.1, 0.5, 1, 2, 4]),
    concurrency: random.between(2, 8),
  };
  if (workload === "pipeline") return { ...common, ...drawPipeline(random) };
  return {
    ...common,
    transactions: (random.chance(3 / 4) || workload !== "queue") && !unsafe,
    consume: random.pick(["assign", "subscribe", "both"]),
    writesPerKey: random.pick([8, 64, 256]),
    abortChance: random.pick([0.02, 0.1, 0.3]),
    transactionTimeout: random.pick([0.5, 1, 2, 5]),
    requestTimeout: random.pick([0.5, 1.5, 3]),
  };
}

function drawPipeline(random: Random): Partial<RunOptions> {
  const checkpoints = random.pick(["aligned", "unaligned"]);
  return {
    nemesis: random.some([...ALL_FAULTS, "wire", "slow", "rescale", "upgrade"]).join(","),
    rate: 10,
    batch: random.pick([3, 15]),
    concurrency: random.between(2, 3),
    job: random.pick(["pass-through", "keyed", "window", "salted"]),
    parallelism: random.between(1, 3),
    engine: {
      checkpoints,
      buffer: random.pick(["8", "256"]),
      concurrent: random.pick(["1", "3"]),
      "full-every": random.pick(["1", "10"]),
      ...(checkpoints === "aligned" && random.chance(1 / 3)
        ? { backpressure: random.pick(["blocking", "drop-and-retry"]) }
        : {}),
    },
  };
}
