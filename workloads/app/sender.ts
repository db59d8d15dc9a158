import type { Client, Partition, WholeRecord } from "../../src/clients/client.js";
import { ignore } from "../../src/env/wait.js";
import type { Completion } from "../../src/history/event.js";
import type { Context, TopicInput, WrittenInput } from "../../src/systems/app/app.js";
import type { AppError } from "../../src/systems/app/errors.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { fieldOf } from "../../src/systems/app/schema.js";
import { describe, isSlip, quoted } from "../../src/systems/app/user-code.js";
import type { HighMarks } from "../high-marks.js";
import { write } from "../pipeline/writer.js";
import type { Prepared } from "./inputs.js";
import { callsOf } from "./topics.js";

const WRITE_TIMEOUT_MS = 10_000;

/** Hands inputs over, to a topic or to the file's own `write`. */
export class Sender {
  /** By source, the error of one whose `write` has never yet returned. */
  readonly neverWorked = new Map<number, AppError>();
  private readonly worked = new Set<number>();
  private readonly lastOfKey = new Map<string, Promise<void>>();

  constructor(
    private readonly file: AppFile,
    private readonly context: Context,
    private readonly committed: HighMarks,
  ) {}

  produce(
    at: Partition,
    { source, send, record }: Prepared,
    clientFor: (transactions: boolean) => Client,
  ): Promise<Completion> {
    const { transactions = false } = this.file.app.input[source] as TopicInput;
    const client = clientFor(transactions);
    const put = () => callsOf(client).sendWhole(at, [record as WholeRecord]);
    return write(client, { put, committed: this.committed }, send, transactions);
  }

  /** The writes of one key take turns, so that they have an order. */
  write(prepared: Prepared): Promise<Completion> {
    const { key } = prepared.input;
    const done = (this.lastOfKey.get(key) ?? Promise.resolve()).then(() => this.writeNow(prepared));
    this.lastOfKey.set(key, done.then(ignore, ignore));
    return done;
  }

  private async writeNow({ source, input, send }: Prepared): Promise<Completion> {
    const { app, code } = this.file;
    const field = `${fieldOf("input", source, app)}.write`;
    try {
      await code.attempt(
        field,
        () => (app.input[source] as WrittenInput).write({ ...input }, this.context),
        WRITE_TIMEOUT_MS,
      );
    } catch (error) {
      const blamed = code.blame(field, error, quoted(input));
      if (isSlip(error)) throw blamed;
      if (!this.worked.has(source)) this.neverWorked.set(source, blamed);
      return { type: "info", ...send, error: describe(error) };
    }
    this.worked.add(source);
    this.neverWorked.delete(source);
    return { type: "ok", ...send };
  }
}
