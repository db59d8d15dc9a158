import { type AppShape, type Lane, lanesOf } from "../../checkers/pipeline/app/shape.js";
import type { InputTuple } from "../../checkers/pipeline/contract.js";
import type { WholeRecord } from "../../src/clients/client.js";
import type { Random } from "../../src/env/random.js";
import type { Operation } from "../../src/history/event.js";
import type { Context, Input } from "../../src/systems/app/app.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { type AppDefinition, fieldOf } from "../../src/systems/app/schema.js";
import { quoted } from "../../src/systems/app/user-code.js";
import { keyName, MAX_AMOUNT, type Send } from "../pipeline/generator.js";
import { partitionOfKey } from "./partitioner.js";
import { textOf, wholeRecordOf } from "./records.js";

const FEWEST_KEYS = 16;
/** So that few partitions go without one. */
const KEYS_A_PARTITION = 4;

/** An input before it has an id, and before the file has made a record of it. */
export interface Draft extends Operation {
  /** Indexes the file's inputs. */
  readonly source: number;
  readonly value: readonly [key: string, amount: number];
  readonly "abort?"?: true;
}

export function keyCountOf(app: AppDefinition, source: number): number {
  const input = app.input[source];
  return Math.max(FEWEST_KEYS, "topic" in input ? KEYS_A_PARTITION * app.topics[input.topic] : 0);
}

export function drawInput(app: AppDefinition, abortChance: number, random: Random): Draft {
  const source = random.below(app.input.length);
  const input = app.input[source];
  const value = [keyName(random.below(keyCountOf(app, source))), random.between(1, MAX_AMOUNT)] as const;
  const isAborted = "topic" in input && input.transactions && random.chance(abortChance);
  return { f: "send", source, value, ...(isAborted && { "abort?": true }) };
}

/** An input, with all that the file makes of it. */
export interface Prepared {
  readonly input: Input;
  readonly source: number;
  readonly send: Send;
  /** Absent if the file writes it. */
  readonly record?: WholeRecord;
}

export class Inputs {
  readonly lanes: readonly Lane[];
  private count = 0;

  constructor(
    private readonly file: AppFile,
    shape: AppShape,
    private readonly context: Context,
  ) {
    this.lanes = lanesOf(shape.inputs);
  }

  /** The history has the record's own key, since that is what decides its partition and its order. */
  async prepare({ source, value: [key, amount], "abort?": aborts }: Draft): Promise<Prepared> {
    const { app, code } = this.file;
    const input = Object.freeze({ id: ++this.count, key, amount });
    const end = app.input[source];
    let partition = this.lanes.findIndex((lane) => lane.end === source);
    let record: WholeRecord | undefined;
    if ("topic" in end) {
      const field = `${fieldOf("input", source, app)}.record`;
      const given = await code.call(
        field,
        () => end.record({ ...input }, this.context),
        () => quoted(input),
      );
      record = wholeRecordOf(given, field, code);
      partition += partitionOfKey(record.key ?? Buffer.from(key), app.topics[end.topic]);
    }
    const tuple: InputTuple = [input.id, record?.key ? textOf(record.key) : key, amount, 0];
    const send: Send = { f: "send", partition, value: [tuple], "abort?": aborts, ...(await this.dueOf(input)) };
    return { input, source, send, record };
  }

  private async dueOf(input: Input): Promise<Pick<Send, "needs" | "optional?">> {
    const { app } = this.file;
    if (app.expects && !(await this.asks("expects", app.expects, input))) return { "optional?": true };
    if (!app.output[0].expects) return {};
    const needs: number[] = [];
    for (const [end, { expects }] of app.output.entries()) {
      if (expects && (await this.asks(`${fieldOf("output", end, app)}.expects`, expects, input))) needs.push(end);
    }
    return needs.length > 0 ? { needs } : { "optional?": true };
  }

  /** A function that forgot to return would excuse every loss. */
  private async asks(field: string, expects: (input: Input) => unknown, input: Input): Promise<boolean> {
    const { code } = this.file;
    const answer = await code.call(
      field,
      () => expects(input),
      () => quoted(input),
    );
    if (answer === undefined) throw code.misfit(field, "true or false", answer, quoted(input));
    return Boolean(answer);
  }
}
