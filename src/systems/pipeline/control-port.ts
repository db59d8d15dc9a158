import { z } from "zod";
import { type Address, formatAddress } from "../../env/env.js";
import type { Pipeline, Rescalable } from "./pipeline.js";

const QUESTION_TIMEOUT_MS = 2000;
const SAVEPOINT_TIMEOUT_MS = 30_000;
const ERROR_CHARACTERS = 300;

const figure = z.number().nonnegative();
const CHECKPOINTS = z.array(
  z.object({
    id: z.int(),
    kind: z.enum(["aligned", "unaligned", "savepoint"]),
    completed: z.boolean(),
    ageMs: figure,
    durationMs: figure,
    bytes: figure,
    syncMs: figure.optional(),
    asyncMs: figure.optional(),
    alignmentMs: figure.optional(),
    inFlightRecords: figure.optional(),
    inFlightBytes: figure.optional(),
  }),
);
const PARALLELISM = z.object({ parallelism: z.int().positive() });
const SAVEPOINT = z.object({ savepoint: z.string() });

/** The three HTTP calls by which a stream processor is watched and rescaled. docs/processors.md describes them. */
export class ControlPort implements Pipeline, Rescalable {
  constructor(
    private readonly address: () => Address,
    readonly workers: readonly string[],
    readonly patienceMs: number,
  ) {}

  checkpoints() {
    return this.call("/checkpoints", CHECKPOINTS, QUESTION_TIMEOUT_MS);
  }

  async parallelism(): Promise<number> {
    return (await this.call("/parallelism", PARALLELISM, QUESTION_TIMEOUT_MS)).parallelism;
  }

  async rescale(parallelism: number): Promise<string> {
    const request = { method: "POST", body: JSON.stringify({ parallelism }) };
    return (await this.call("/parallelism", SAVEPOINT, SAVEPOINT_TIMEOUT_MS, request)).savepoint;
  }

  private async call<T>(path: string, shape: z.ZodType<T>, timeoutMs: number, request?: RequestInit): Promise<T> {
    const response = await fetch(`http://${formatAddress(this.address())}${path}`, {
      ...request,
      headers: { "content-type": "application/json" },
      redirect: "error",
      signal: AbortSignal.timeout(timeoutMs),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text.trim().slice(0, ERROR_CHARACTERS)}`);
    const parsed = shape.safeParse(JSON.parse(text));
    if (!parsed.success) throw new Error(`${path} gave an answer of the wrong form: ${z.prettifyError(parsed.error)}`);
    return parsed.data;
  }
}
