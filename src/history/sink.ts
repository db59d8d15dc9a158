import { Damage, type Datum, type Fields, isFields, show } from "./datum.js";
import type { EntryTaker } from "./entries.js";
import type { Header } from "./event.js";
import { parseHeader } from "./header.js";
import type { Draft } from "./queue/draft.js";
import { FloatColumn } from "./store/columns.js";

/** Takes a history's events in order. It throws Damage at one that makes no sense. */
export interface Sink {
  add(event: Fields, line: number): void;
  /** If this is present, a file's sends, polls and txns may come here instead. */
  addDraft?(draft: Draft, line: number): void;
}

/** Tells the header from the events, makes the sink, and notes where each event starts. */
export class Intake<S extends Sink> implements EntryTaker {
  header: Header | undefined;
  sink: S | undefined;
  takesDrafts = false;
  readonly positions = new FloatColumn();

  constructor(private readonly sinkFor: (header: Header | undefined) => S) {}

  get entryCount(): number {
    return this.positions.length + (this.header === undefined ? 0 : 1);
  }

  take(entry: Datum, line: number, position: number): void {
    if (!isFields(entry)) throw new Damage(`expected an event, which is a map of fields, but found ${show(entry)}`);
    if (this.sink === undefined) {
      this.header = parseHeader(entry);
      this.sink = this.sinkFor(this.header);
      this.takesDrafts = this.sink.addDraft !== undefined;
      if (this.header !== undefined) return;
    } else if (entry.type === undefined && entry.format !== undefined) {
      throw new Damage("a header may only come first; were two histories joined?");
    }
    this.sink.add(entry, line);
    this.positions.push(position);
  }

  takeDraft(draft: Draft, line: number, position: number): void {
    this.sink?.addDraft?.(draft, line);
    this.positions.push(position);
  }
}
