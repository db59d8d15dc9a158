import { type AppShape, type Lane, lanesOf } from "../../checkers/pipeline/app/shape.js";
import type { WholeRecord } from "../../src/clients/client.js";
import type { Clock } from "../../src/env/env.js";
import type { Json } from "../../src/history/event.js";
import type { OutputRecord, TopicOutput } from "../../src/systems/app/app.js";
import { AppError } from "../../src/systems/app/errors.js";
import type { AppFile } from "../../src/systems/app/load.js";
import { fieldOf } from "../../src/systems/app/schema.js";
import type { Ledger } from "../pipeline/ledger.js";
import type { Backlog } from "./backlog.js";
import { describeRecord, idsOf, startOf } from "./records.js";

/** Far more than an application that replayed all its input after every fault would write. */
const OUTPUTS_AN_INPUT = 100;
const SPARE_OUTPUTS = 20_000;
const MAX_BYTES = 2 ** 30;
/** How long outputs may keep coming once the inputs have stopped and none of them is new. */
const ECHO_MS = 20_000;
const STREAM_GAP_MS = 2000;

/** Takes the application's outputs through the file's `covers`, and ends a run that they would drown. */
export class Outputs {
  readonly lanes: readonly Lane[];
  /** Kept only for invariants. */
  readonly records: OutputRecord[] = [];
  private readonly lastOffsets = new Map<number, number>();
  /** The latest stretch in which outputs came without a break. */
  private readonly stream = { fromMs: 0, toMs: 0 };
  private count = 0;
  private bytes = 0;
  private inputsEndedAtMs = Number.POSITIVE_INFINITY;

  constructor(
    private readonly file: AppFile,
    shape: AppShape,
    private readonly ledger: Ledger,
    private readonly backlog: Backlog,
    private readonly clock: Clock,
  ) {
    this.lanes = lanesOf(shape.outputs);
  }

  /** The history keeps the ids, and nothing of a record that covers none. */
  async digest(lane: number, offset: number, whole: WholeRecord): Promise<Json | undefined> {
    if (offset <= (this.lastOffsets.get(lane) ?? -1)) return undefined;
    this.lastOffsets.set(lane, offset);
    const { app, code } = this.file;
    const { end, at } = this.lanes[lane];
    const record = { ...at, offset, ...whole } as OutputRecord;
    const about = () => describeRecord(record);
    const field = `${fieldOf("output", end, app)}.covers`;
    const given = await code.call(field, () => (app.output[end] as TopicOutput).covers(record), about);
    const ids = idsOf(given, field, code, about);
    this.bytes += whole.value?.length ?? 0;
    this.refuseFlood(record.topic, ++this.count, ids.length > 0, about);
    if (Object.keys(app.invariants).length > 0) this.records.push(record);
    if (ids.length === 0) return undefined;
    this.note(end, ids);
    return this.entryOf(ids, () => startOf(whole.value));
  }

  note(end: number, ids: readonly number[]): void {
    const isAnswered = (id: number): boolean => {
      const entry = this.backlog.entries.get(id);
      return !entry || this.backlog.cover(entry, end);
    };
    this.ledger.noteOutput({ ids: ids.filter(isAnswered) });
  }

  /** One that names an input which nobody sent is quoted, since the ids will not say what it is. */
  entryOf(ids: readonly number[], quote: () => string): Json {
    return ids.every((id) => this.backlog.entries.has(id)) ? { ids } : { ids, text: quote() };
  }

  endInputs(): void {
    this.inputsEndedAtMs = this.clock.monotonicMs();
  }

  refuseFlood(place: string, count: number, coversAny: boolean, last: () => string): void {
    const inputs = this.backlog.entries.size;
    const nowMs = this.clock.monotonicMs();
    if (coversAny && nowMs - this.stream.toMs > STREAM_GAP_MS) this.stream.fromMs = nowMs;
    if (coversAny) this.stream.toMs = nowMs;
    const isEcho =
      this.stream.toMs - Math.max(this.stream.fromMs, this.inputsEndedAtMs, this.backlog.answeredAtMs) > ECHO_MS;
    if (!isEcho && count <= SPARE_OUTPUTS + OUTPUTS_AN_INPUT * inputs && this.bytes <= MAX_BYTES) return;
    const how = isEcho ? `, and goes on ${ECHO_MS / 1000} s after the last of them was answered` : "";
    const size = this.bytes > MAX_BYTES ? " of more than 1 GB" : "";
    throw new AppError(
      `the application floods ${place}: it has written ${count} outputs${size} for ${inputs} inputs${how}. The last is ${last()}`,
    );
  }
}
