import { sleep } from "../../src/env/wait.js";
import { outcomeOf } from "../../src/harness/failures.js";
import type { RunContext } from "../../src/harness/workload.js";
import type { Context, ReadOutput } from "../../src/systems/app/app.js";
import { AppError } from "../../src/systems/app/errors.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { fieldOf } from "../../src/systems/app/schema.js";
import { isSlip, quoted } from "../../src/systems/app/user-code.js";
import { Patience, type Reader } from "../pipeline/reader.js";
import type { Outputs } from "./outputs.js";
import { idsOf } from "./records.js";

const POLL_MS = 150;
/** The history tells when an input got its first row and its second, so that a fault can be tied to either. */
const ROWS_GLIMPSED = 2;
/** Before any fault, a read that keeps failing for this long is wrong. Until then its table may be yet to come. */
const FIRST_READ_MS = 10_000;

interface State {
  readonly rows: readonly unknown[];
  /** For each row. */
  readonly ids: readonly (readonly number[])[];
  /** Of the first row that `covers` could not take. It may be half done, and so matters only at the end. */
  readonly flaw?: AppError;
}

/** Follows an output that is no topic. While the run goes on that only shows what flows: the last state alone is judged. */
export class RowReader implements Reader {
  rows: readonly unknown[] = [];
  private readonly process: number;
  private readonly field: string;
  private readonly outputIndex: number;
  /** By input, the most rows that have been recorded for it. */
  private readonly seen = new Map<number, number>();
  private failingSinceMs: number | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly file: AppFile,
    private readonly lane: number,
    private readonly outputs: Outputs,
    private readonly context: Context,
  ) {
    this.process = run.newProcess();
    this.outputIndex = outputs.lanes[lane].end;
    this.field = fieldOf("output", this.outputIndex, file.app);
  }

  async poll(): Promise<void> {
    const { clock } = this.run.env;
    const state = await this.read();
    const failure = state instanceof AppError ? state : state.flaw;
    if (!(state instanceof AppError)) {
      this.rows = state.rows;
      await this.glimpse(state);
    }
    this.failingSinceMs = failure && this.seen.size === 0 ? (this.failingSinceMs ?? clock.monotonicMs()) : undefined;
    if (clock.monotonicMs() - (this.failingSinceMs ?? Number.POSITIVE_INFINITY) > FIRST_READ_MS) throw failure;
    await sleep(clock, POLL_MS);
  }

  async drain(quietMs: number, headway: () => number): Promise<string | undefined> {
    const { clock } = this.run.env;
    const patience = new Patience(this.run, headway);
    let last: string | undefined;
    for (let changedAtMs = 0; ; await sleep(clock, POLL_MS)) {
      const state = await this.read();
      const isLast = patience.isOver();
      if (state instanceof AppError) {
        if (isLast) throw state;
        last = undefined;
        continue;
      }
      await this.glimpse(state);
      const content = contentOf(state);
      if (content === last) {
        if (clock.monotonicMs() - changedAtMs >= quietMs) return this.record(state);
        continue;
      }
      last = content;
      changedAtMs = clock.monotonicMs();
      this.refuseFlood(state.rows, true);
      if (isLast) return `what ${this.field}.read gives does not stop changing`;
    }
  }

  async end(error: string | undefined): Promise<void> {
    const f = "end-output";
    await this.run.history.perform(this.process, { f }, async () => ({ type: outcomeOf(error), f, error }));
  }

  /** Gives the error of a read that a fault may have caused, and throws any other. */
  private async read(): Promise<State | AppError> {
    const { app, code } = this.file;
    const output = app.output[this.outputIndex] as ReadOutput<unknown>;
    let rows: unknown;
    try {
      rows = await code.attempt(`${this.field}.read`, () => output.read(this.context));
    } catch (error) {
      const blamed = code.blame(`${this.field}.read`, error);
      if (isSlip(error)) throw blamed;
      return blamed;
    }
    if (!Array.isArray(rows)) throw code.misfit(`${this.field}.read`, "a list of rows", rows);
    this.refuseFlood(rows, false);

    const field = `${this.field}.covers`;
    const ids: number[][] = [];
    let flaw: AppError | undefined;
    await code.call(field, async () => {
      for (const row of rows) {
        const about = () => `the row ${quoted(row)}`;
        try {
          ids.push(idsOf(await output.covers(row), field, code, about));
        } catch (error) {
          flaw ??= code.blame(field, error, about());
          ids.push([]);
        }
      }
    });
    return { rows, ids, flaw };
  }

  private refuseFlood(rows: readonly unknown[], haveChanged: boolean): void {
    const newest = () => `the row ${quoted(rows.at(-1))}`;
    this.outputs.refuseFlood(`what ${this.field}.read gives`, rows.length, haveChanged, newest);
  }

  private async glimpse({ ids }: State): Promise<void> {
    const counts = new Map<number, number>();
    const value = ids.flat().filter((id) => {
      const count = (counts.get(id) ?? 0) + 1;
      counts.set(id, count);
      return count <= ROWS_GLIMPSED && count > (this.seen.get(id) ?? 0) && this.seen.set(id, count);
    });
    if (value.length === 0) return;
    this.outputs.note(this.outputIndex, value);
    const f = "glimpse";
    await this.run.history.perform(this.process, { f }, async () => ({ type: "ok", f, value }));
  }

  private async record({ rows, ids, flaw }: State): Promise<undefined> {
    if (flaw) throw flaw;
    this.rows = rows;
    const entries = ids.flatMap((covered, row) =>
      covered.length > 0 ? [[row, this.outputs.entryOf(covered, () => quoted(rows[row]))]] : [],
    );
    const f = "read-output";
    await this.run.history.perform(this.process, { f }, async () => ({
      type: "ok",
      f,
      value: { [this.lane]: entries },
    }));
  }
}

/** Rows may come in any order. One that covers nothing, such as a heartbeat, may change for ever. */
function contentOf({ rows, ids }: State): string {
  const texts = rows.map((row, index) => (ids[index].length > 0 ? `${ids[index]} ${quoted(row)}` : ""));
  return texts.filter(Boolean).sort().join("\n");
}
