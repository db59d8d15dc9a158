import type { Datum } from "./datum.js";
import { FlatEvent } from "./queue/flat-event.js";
import { Scanner } from "./queue/scanner.js";
import { Splitter } from "./splitter.js";

/** Takes the entries of a file, which are its header and its events, with the line and byte where each starts. */
export interface EntryTaker {
  /** Whether sends, polls and txns may come as flat events, which is several times quicker. */
  readonly takesFlatEvents: boolean;
  take(entry: Datum, line: number, position: number): void;
  takeFlatEvent(flat: FlatEvent, line: number, position: number): void;
}

export function splitterInto(taker: EntryTaker): Splitter {
  const flat = new FlatEvent();
  let scanner: Scanner | undefined;
  return new Splitter((parser, line, position) => {
    const { pos } = parser;
    if (taker.takesFlatEvents && parser.syntax !== "txt") {
      scanner ??= new Scanner(parser, flat);
      if (scanner.event()) return taker.takeFlatEvent(flat, line, position);
      parser.pos = pos;
      parser.line = line;
    }
    taker.take(parser.event(), line, position);
  });
}
