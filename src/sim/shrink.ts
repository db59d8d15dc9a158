import fc, { Arbitrary, Stream, Value } from "fast-check";
import { PluginError } from "../core/blame.js";
import type { Plan, Scenario } from "./scenario.js";
import { forbiddenIn, runTrial } from "./trial.js";

/** The work allowed, in operations simulated. A timer would make the outcome depend on the machine. */
const BUDGET = 30_000;
/** What a run with no operations costs, in the same unit. */
const COST_OF_A_RUN = 25;

/** A way to make a plan smaller, given how many things to take out and from where. */
type Cut = (plan: Plan, size: number, at: number) => Plan;

interface Pass {
  readonly count: (plan: Plan) => number;
  readonly cut: Cut;
}

function without<T>(items: readonly T[], size: number, at: number): T[] {
  return items.toSpliced(at, size);
}

function slotsOf({ operations }: Plan): number[] {
  return [...new Set(operations.map(({ slot }) => slot))];
}

const PASSES: readonly Pass[] = [
  {
    count: (plan) => plan.faults.length,
    cut: (plan, size, at) => ({ ...plan, faults: without(plan.faults, size, at) }),
  },
  {
    count: (plan) => slotsOf(plan).length,
    cut(plan, size, at) {
      const kept = without(slotsOf(plan), size, at);
      return { ...plan, operations: plan.operations.filter(({ slot }) => kept.includes(slot)) };
    },
  },
  {
    count: (plan) => plan.operations.length,
    cut: (plan, size, at) => ({ ...plan, operations: without(plan.operations, size, at) }),
  },
];

/** Where the search stands, so that a cut that works does not send it back to the start. */
interface Place {
  readonly pass: number;
  readonly size: number;
  readonly end: number;
}

/** Takes out runs of faults, workers and operations, from the end first and in halving sizes, until none can go. */
class SmallerPlans extends Arbitrary<Plan> {
  spent = 0;

  constructor(
    private readonly failing: Plan,
    private readonly isOver: () => boolean,
  ) {
    super();
  }

  generate(): Value<Plan> {
    return new Value(this.failing, undefined);
  }

  canShrinkWithoutContext(_value: unknown): _value is Plan {
    return false;
  }

  shrink(plan: Plan, context: unknown): Stream<Value<Plan>> {
    return new Stream(this.candidates(plan, context as Place | undefined));
  }

  private *candidates(plan: Plan, from: Place | undefined): IterableIterator<Value<Plan>> {
    // After the rest of this round comes one whole round, since a cut can make an earlier one possible.
    for (const start of from ? [from, undefined] : [undefined]) {
      for (let pass = start?.pass ?? 0; pass < PASSES.length; pass++) {
        const count = PASSES[pass].count(plan);
        const resumed = pass === start?.pass ? start : undefined;
        for (let size = resumed?.size ?? Math.ceil(count / 2); size >= 1; size = Math.floor(size / 2)) {
          for (let end = size === resumed?.size ? resumed.end : count; end > 0; end -= size) {
            if (this.spent > BUDGET || this.isOver()) return;
            const at = Math.max(0, end - size);

            yield new Value(PASSES[pass].cut(plan, end - at, at), { pass, size, end: at } satisfies Place);
          }
        }
      }
    }
  }
}

/** The smallest plan found that still gives the anomaly. `isOver` can end the search early. */
export async function shrink(scenario: Scenario, failing: Plan, anomaly: string, isOver = () => false): Promise<Plan> {
  const plans = new SmallerPlans(failing, isOver);
  let defect: PluginError | undefined;
  const anomalyIsAbsent = fc.asyncProperty(plans, async (plan) => {
    if (plan === failing) return false;
    if (defect) return true;
    plans.spent += plan.operations.length + COST_OF_A_RUN;
    // A plan that breaks the run in some other way is no smaller case of this failure.
    const trial = await runTrial({ ...scenario, plan }).catch((error) => {
      if (error instanceof PluginError) defect = error;
    });
    return !trial || !forbiddenIn(trial.result).includes(anomaly);
  });
  const { counterexample } = await fc.check(anomalyIsAbsent, { numRuns: 1, seed: 0 });
  if (defect) throw defect;
  return counterexample?.[0] ?? failing;
}
