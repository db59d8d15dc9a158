import { Damage, type Datum, type Fields, isFields, show } from "./datum.js";
import type { EntryTaker } from "./entries.js";
import type { Header } from "./event.js";
import { parseHeader } from "./header.js";
import type { FlatEvent } from "./queue/flat-event.js";
import { FloatColumn } from "./store/columns.js";

/** Takes a history's events in order. It throws Damage at one that makes no sense. */
export interface Sink {
  add(event: Fields, line: number): void;
  /** If this is present, a file's sends, polls and txns may come here instead. */
  addFlatEvent?(flat: FlatEvent, line: number): void;
}

export type SinkMaker<S extends Sink> = (header: Header | undefined) => S | Promise<S>;

/** Tells the header from the events, makes the sink, and notes where each event starts. */
export class Intake<S extends Sink> implements EntryTaker {
  header: Header | undefined;
  sink: S | undefined;
  takesFlatEvents = false;
  readonly positions = new FloatColumn();

  /** A sink that is still being made, and the entries that wait for it. */
  private coming: { sink: Promise<S>; line: number; entries: Parameters<EntryTaker["take"]>[] } | undefined;

  constructor(private readonly sinkFor: SinkMaker<S>) {}

  get isWaiting(): boolean {
    return this.coming !== undefined;
  }

  /** Waits for the sink, if it is still being made, and gives it the entries so far. */
  async catchUp(): Promise<void> {
    if (this.coming === undefined) return;
    const { sink, entries } = this.coming;
    let { line } = this.coming;
    this.coming = undefined;
    try {
      this.use(await sink);
      for (const entry of entries) {
        line = entry[1];
        this.take(...entry);
      }
    } catch (error) {
      if (error instanceof Damage) error.line ??= line;
      throw error;
    }
  }

  get entryCount(): number {
    return this.positions.length + (this.header === undefined ? 0 : 1);
  }

  take(entry: Datum, line: number, position: number): void {
    if (this.coming !== undefined) {
      this.coming.entries.push([entry, line, position]);
      return;
    }
    if (!isFields(entry)) throw new Damage(`expected an event, which is a map of fields, but found ${show(entry)}`);
    if (this.sink === undefined) {
      this.header = parseHeader(entry);
      const sink = this.sinkFor(this.header);
      if (sink instanceof Promise) this.coming = { sink, line, entries: [] };
      else this.use(sink);
      if (this.header === undefined) this.take(entry, line, position);
      return;
    }
    if (entry.type === undefined && entry.format !== undefined) {
      throw new Damage("a header may only come first; were two histories joined?");
    }
    this.sink.add(entry, line);
    this.positions.push(position);
  }

  takeFlatEvent(flat: FlatEvent, line: number, position: number): void {
    this.sink?.addFlatEvent?.(flat, line);
    this.positions.push(position);
  }

  private use(sink: S): void {
    this.sink = sink;
    this.takesFlatEvents = sink.addFlatEvent !== undefined;
  }
}
