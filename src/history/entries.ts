import type { Datum } from "./datum.js";
import { Draft } from "./queue/draft.js";
import { Scanner } from "./queue/scanner.js";
import { Splitter } from "./splitter.js";

/** Takes the entries of a file, which are its header and its events, with the line and byte where each starts. */
export interface EntryTaker {
  /** Whether sends, polls and txns may come as drafts, which is several times quicker. */
  readonly takesDrafts: boolean;
  take(entry: Datum, line: number, position: number): void;
  takeDraft(draft: Draft, line: number, position: number): void;
}

export function splitterInto(taker: EntryTaker): Splitter {
  const draft = new Draft();
  let scanner: Scanner | undefined;
  return new Splitter((parser, line, position) => {
    const { pos } = parser;
    if (taker.takesDrafts && parser.syntax !== "txt") {
      scanner ??= new Scanner(parser, draft);
      if (scanner.event()) return taker.takeDraft(draft, line, position);
      parser.pos = pos;
      parser.line = line;
    }
    taker.take(parser.event(), line, position);
  });
}
