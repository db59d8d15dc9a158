import { availableParallelism } from "node:os";
import { UserError } from "../env/errors.js";
import { Damage, type Datum, type Fields, isFields } from "./datum.js";
import { splitterInto } from "./entries.js";
import type { Header } from "./event.js";
import { ForeignFile } from "./foreign.js";
import { type Input, openInput, STANDARD_INPUT } from "./input.js";
import { Intake, type Sink, type SinkMaker } from "./sink.js";
import { type Ending, MAX_EVENT_BYTES } from "./splitter.js";
import { PARSERS } from "./syntax/detect.js";
import type { Parser } from "./syntax/parser.js";

export type { Sink } from "./sink.js";

/** Below this, a second thread takes longer to warm up than it saves. */
const PARALLEL_BYTES = 24 * 2 ** 20;

/** A file's path, "-" for standard input, or the events themselves. */
export type Source = string | Iterable<unknown> | AsyncIterable<unknown>;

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
  sinkFor: SinkMaker<S>,
  options: ReadOptions = {},
): Promise<{ archive: Archive; sink: S }> {
  const intake = new Intake(sinkFor);
  const archive = await (typeof source === "string" ? readFile(source, intake, options) : readObjects(source, intake));
  return { archive, sink: intake.sink ?? (await sinkFor(undefined)) };
}

async function readObjects(source: Exclude<Source, string>, intake: Intake<Sink>): Promise<Archive> {
  const name = "the history";
  const entries: Fields[] = [];
  const take = (entry: unknown) => intake.take(entry as Datum, entries.push(entry as Fields), entries.length - 1);
  try {
    if (Symbol.iterator in source) {
      for (const entry of source) {
        take(entry);
        if (intake.isWaiting) await intake.catchUp();
      }
    } else {
      for await (const entry of source) {
        take(entry);
        if (intake.isWaiting) await intake.catchUp();
      }
    }
  } catch (error) {
    throw error instanceof Damage ? new HistoryError(name, entries.length, error.message) : error;
  }
  const event = (index: number) => entries[intake.positions.cells[index]];
  return { name, syntax: "objects", header: intake.header, cutOffLine: undefined, event, close() {} };
}

async function readFile(path: string, intake: Intake<Sink>, { replay = true, pause }: ReadOptions): Promise<Archive> {
  const name = path === STANDARD_INPUT ? "standard input" : path;
  let input: Input | undefined;
  try {
    input = openInput(path, { replay });
    const ending = await readEntries(input, intake, pause);
    if (intake.sink === undefined) throw new Damage("there is no whole event", ending.cutOffLine ?? 1);
    return archiveOf(name, input, intake, ending);
  } catch (error) {
    input?.close();
    throw explain(error, name);
  }
}

async function readEntries(input: Input, intake: Intake<Sink>, pause: ReadOptions["pause"]): Promise<Ending> {
  const splitter = splitterInto(intake);
  let file = input.file && input.file.size >= PARALLEL_BYTES && availableParallelism() > 1 ? input.file : undefined;
  /** Damage in an entry that had to wait comes earlier in the file than any that the splitter met, and so wins. */
  async function delivered<T>(split: () => T): Promise<T> {
    try {
      return split();
    } finally {
      await intake.catchUp();
    }
  }
  try {
    for await (const chunk of input.chunks) {
      await delivered(() => splitter.push(chunk));
      await pause?.();
      // Only the first entry tells whether the sink takes flat events, so every file starts in this thread.
      if (file === undefined || !intake.takesFlatEvents) continue;
      const { scanAhead } = await import("./parallel/scan-ahead.js");
      const ending = await scanAhead(file.fd, intake.entryCount, intake);
      if (ending !== undefined) return ending;
      file = undefined;
    }
    return await delivered(() => splitter.finish());
  } catch (error) {
    if (error instanceof Damage) error.line ??= splitter.line;
    throw error;
  }
}

function archiveOf(name: string, input: Input, { header, positions }: Intake<Sink>, ending: Ending): Archive {
  const { syntax, cutOffLine, size } = ending;
  function event(index: number): Fields {
    const start = positions.cells[index];
    const end = index + 1 < positions.length ? positions.cells[index + 1] : size;
    const fields = parseOne(syntax, input.read(start, Math.min(end - start, MAX_EVENT_BYTES)));
    if (!isFields(fields)) throw new UserError(`${name} changed while it was being checked`);
    return fields;
  }
  return { name, syntax, header, cutOffLine, event, close: () => input.close() };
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

function explain(error: unknown, name: string): unknown {
  if (error instanceof Damage) return new HistoryError(name, error.line ?? 1, error.message);
  if (error instanceof ForeignFile) return new UserError(`${name}: ${error.message}`);
  const { syscall, code = "", message } = error as NodeJS.ErrnoException;
  return syscall === undefined ? error : new UserError(`cannot read ${name}: ${SYSTEM_ERRORS.get(code) ?? message}`);
}
