import type { Random } from "../../src/env/random.js";
import type { AppDefinition } from "../../src/systems/app/schema.js";
import { keyName, MAX_AMOUNT } from "../pipeline/generator.js";
import { type Draft, keyCountOf, type Prepared } from "./inputs.js";

/**
 * Chooses the harness's own inputs. The file decides where an input goes and whether it is owed an output, so they
 * are modelled on earlier ones that were.
 */
export class Probes {
  private readonly models = new Map<number, Draft>();

  constructor(
    private readonly app: AppDefinition,
    private readonly random: Random,
  ) {}

  learn({ source, input: { key, amount }, send }: Prepared): void {
    if (!send["optional?"]) this.models.set(send.partition, { f: "send", source, value: [key, amount] });
  }

  /** Those that have been given an input which is owed an output. */
  partitions(): number[] {
    return [...this.models.keys()];
  }

  /** The first round tries every key, to find the partitions. */
  round(): Draft[] {
    const { app, models, random } = this;
    // In a fixed order, one partition could get just the ids that the application drops.
    if (models.size > 0) return random.shuffled([...models.values()]);
    return app.input.flatMap((_, source) =>
      Array.from({ length: keyCountOf(app, source) }, (_, key): Draft => {
        return { f: "send", source, value: [keyName(key), random.between(1, MAX_AMOUNT)] };
      }),
    );
  }
}
