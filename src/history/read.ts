import { UserError } from "../env/errors.js";
import { Damage, type Datum, type Fields, isFields, show } from "./datum.js";
import type { Header } from "./event.js";
import { parseHeader } from "./header.js";
import { type Input, openInput, STANDARD_INPUT } from "./input.js";
import { MAX_EVENT_BYTES, Splitter } from "./splitter.js";
import { FloatColumn } from "./store/columns.js";
import { PARSERS } from "./syntax/detect.js";
import type { Parser } from "./syntax/parser.js";

/** A file's path, "-" for standard input, or the events themselves. */
export type Source = string | Iterable<unknown> | AsyncIterable<unknown>;

/** Takes a history's events in order. It throws Damage at one that makes no sense. */
export interface Sink {
  add(event: Fields, line: number): void;
  /** A quicker way to take the event at the parser's position. Returning false hands that event to `add` instead. */
  scan?(parser: Parser, line: number): boolean;
}

/** A history that has been read. Its events are numbered from 0 in the order in which the sink took them. */
export interface Archive {
  /** What messages call it. */
  readonly name: string;
  readonly syntax: Parser["syntax"] | "objects";
  readonly header: Header | undefined;
  /** The line of a last event that was cut off, and so left out. */
  readonly cutOffLine: number | undefined;
  /** Reads an event again. */
  event(index: number): Fields;
  close(): void;
}

/** The input is no history, or a damaged one. */
export class HistoryError extends UserError {
  constructor(name: string, line: number, cause: string) {
    super(`${name}, line ${line}: ${cause}`);
  }
}

export interface ReadOptions {
  /** False if `Archive.event` will not be called. */
  readonly replay?: boolean;
  /** Awaited between chunks of a file. */
  readonly pause?: () => Promise<void>;
}

/** Streams a history into the sink that `sinkFor` makes from its header. The caller closes the archive. */
export async function readHistory<S extends Sink>(
  source: Source,
  sinkFor: (header: Header | undefined) => S,
  options: ReadOptions = {},
): Promise<{ archive: Archive; sink: S }> {
  const intake = new Intake(sinkFor);
  const archive = await (typeof source === "string" ? readFile(source, intake, options) : readObjects(source, intake));
  return { archive, sink: intake.sink ?? sinkFor(undefined) };
}

/** Tells the header from the events. */
class Intake<S extends Sink> {
  header: Header | undefined;
  sink: S | undefined;

  constructor(private readonly sinkFor: (header: Header | undefined) => S) {}

  /** Returns false for the header. */
  take(entry: Datum, line: number): boolean {
    if (!isFields(entry)) throw new Damage(`expected an event, which is a map of fields, but found ${show(entry)}`);
    if (this.sink === undefined) {
      this.header = parseHeader(entry);
      this.sink = this.sinkFor(this.header);
      if (this.header !== undefined) return false;
    }
    this.sink.add(entry, line);
    return true;
  }
}

async function readObjects(source: Exclude<Source, string>, intake: Intake<Sink>): Promise<Archive> {
  const name = "the history";
  const events: Fields[] = [];
  let line = 0;
  const take = (entry: unknown) => {
    if (intake.take(entry as Datum, ++line)) events.push(entry as Fields);
  };
  try {
    if (Symbol.iterator in source) for (const entry of source) take(entry);
    else for await (const entry of source) take(entry);
  } catch (error) {
    throw error instanceof Damage ? new HistoryError(name, line, error.message) : error;
  }
  return { name, syntax: "objects", header: intake.header, cutOffLine: undefined, event: (i) => events[i], close() {} };
}

async function readFile(path: string, intake: Intake<Sink>, { replay = true, pause }: ReadOptions): Promise<Archive> {
  const name = path === STANDARD_INPUT ? "standard input" : path;
  const starts = new FloatColumn();
  let end = 0;
  const splitter = new Splitter((parser, line, position) => {
    const { pos } = parser;
    if (!intake.sink?.scan?.(parser, line)) {
      parser.pos = pos;
      parser.line = line;
      if (!intake.take(parser.event(), line)) return;
    }
    starts.push(position);
    end = position + parser.pos - pos;
  });

  let opened: Input | undefined;
  try {
    opened = openInput(path, { replay });
    for await (const chunk of opened.chunks) {
      splitter.push(chunk);
      await pause?.();
    }
    splitter.finish();
    if (intake.sink === undefined) throw new HistoryError(name, splitter.cutOffLine ?? 1, "there is no whole event");
  } catch (error) {
    opened?.close();
    throw explain(error, name, splitter.line);
  }

  const input = opened;
  const { syntax } = splitter.parser;
  function event(index: number): Fields {
    const start = starts.cells[index];
    const length = (index + 1 < starts.length ? starts.cells[index + 1] : end) - start;
    const fields = parseOne(syntax, input.read(start, Math.min(length, MAX_EVENT_BYTES)));
    if (!isFields(fields)) throw new UserError(`${name} changed while it was being checked`);
    return fields;
  }
  return { name, syntax, header: intake.header, cutOffLine: splitter.cutOffLine, event, close: () => input.close() };
}

function parseOne(syntax: Parser["syntax"], bytes: Buffer): Datum {
  const parser = new PARSERS[syntax]();
  parser.load(Buffer.concat([bytes, Buffer.from("\n\0")]), bytes.length + 1, true);
  try {
    return parser.event();
  } catch {
    return null;
  }
}

const SYSTEM_ERRORS = new Map([
  ["ENOENT", "there is no such file or directory"],
  ["EACCES", "permission denied"],
  ["EISDIR", "it is a directory"],
]);

function explain(error: unknown, name: string, line: number): unknown {
  if (error instanceof Damage) return new HistoryError(name, line, error.message);
  const { syscall, code = "", message } = error as NodeJS.ErrnoException;
  return syscall === undefined ? error : new UserError(`cannot read ${name}: ${SYSTEM_ERRORS.get(code) ?? message}`);
}
