import type { AppDefinition } from "../../src/systems/app/schema.js";
import { keyName, MAX_AMOUNT } from "../pipeline/generator.js";
import { type Draft, keyCountOf, type Prepared } from "./inputs.js";

/** A stride that takes the amounts through all their values. */
const AMOUNT_STEP = 37;

/**
 * Chooses the harness's own inputs. The file decides where an input goes and whether it is owed an output, so they
 * are modelled on earlier ones that were.
 */
export class Probes {
  private readonly models = new Map<number, Pick<Prepared, "source" | "input">>();

  constructor(
    private readonly app: AppDefinition,
    private readonly newId: () => number,
  ) {}

  learn({ source, input, send }: Prepared): void {
    if (!send["optional?"]) this.models.set(send.partition, { source, input });
  }

  /** Those that have been given an input which is owed an output. */
  partitions(): number[] {
    return [...this.models.keys()];
  }

  /** The first round tries every key, to find the partitions. */
  round(): Draft[] {
    if (this.models.size > 0)
      return [...this.models.values()].map(({ source, input }) => this.draft(source, input.key, input.amount));
    return this.app.input.flatMap((_, source) =>
      Array.from({ length: keyCountOf(this.app, source) }, (_, key) => this.draft(source, keyName(key))),
    );
  }

  private draft(source: number, key: string, amount?: number): Draft {
    const id = this.newId();
    return { f: "send", source, value: [id, key, amount ?? 1 + ((id * AMOUNT_STEP) % MAX_AMOUNT)] };
  }
}
