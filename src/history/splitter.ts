import { Damage } from "./datum.js";
import { CLOSE_BRACKET, CLOSE_PAREN, COMMA, NEWLINE, OPEN_BRACKET, OPEN_PAREN } from "./syntax/ascii.js";
import { detectSyntax, PARSERS } from "./syntax/detect.js";
import { JsonParser } from "./syntax/json.js";
import { LITERAL_SLACK } from "./syntax/literal.js";
import { Incomplete, type Parser } from "./syntax/parser.js";

const MAX_EVENT_MIB = 32;
export const MAX_EVENT_BYTES = MAX_EVENT_MIB * 2 ** 20;
const DETECTION_BYTES = 4096;

/** Must move the parser past one event. If that throws Incomplete, it is called again once there are more bytes. */
export type ReadEvent = (parser: Parser, line: number, position: number) => void;

export interface Ending {
  readonly syntax: Parser["syntax"];
  readonly size: number;
  /** Set when the input ends in the middle of an event, or of the array around the events. */
  readonly cutOffLine: number | undefined;
}

/** Finds the events in a stream of bytes, whether they come one a line, pretty-printed or in one array. */
export class Splitter {
  private parser: Parser = new JsonParser();
  /** The line where the event being read starts. */
  line = 1;

  private buffer: Buffer = Buffer.alloc(0);
  private length = 0;
  /** How many bytes came before the buffer's first. */
  private consumed = 0;
  /** An unfinished event is tried again only at twice its size, which keeps a huge one linear. */
  private wanted = DETECTION_BYTES;
  private place: "start" | "bare" | "in-array" | "after-array" = "start";
  private closer = CLOSE_BRACKET;
  private indent = 0;

  constructor(private readonly readEvent: ReadEvent) {}

  push(chunk: Uint8Array): void {
    this.append(chunk);
    if (this.length >= this.wanted) this.drain(false);
  }

  finish(): Ending {
    const size = this.consumed + this.length;
    this.append(Uint8Array.of(NEWLINE));
    this.drain(true);
    const rest = this.buffer.toString("latin1", 0, this.length);
    if (this.holdsLaterEvent(rest)) throw new Damage("this event is never closed");
    const isCutOff = /\S/.test(rest) || this.place === "in-array";
    return { syntax: this.parser.syntax, size, cutOffLine: isCutOff ? this.line : undefined };
  }

  /** An unclosed event in the middle of EDN swallows all that follow it, and must not pass for a cut-off last one. */
  private holdsLaterEvent(rest: string): boolean {
    if (this.parser.syntax === "txt") return /\n\s*[^\s\0]/.test(rest);
    return new RegExp(`\\n[ \\t]{0,${this.indent}}[{#]|[{\\s]:process\\s[^]*[{\\s]:process\\s`).test(rest);
  }

  private append(chunk: Uint8Array): void {
    const needed = this.length + chunk.length + LITERAL_SLACK;
    if (needed > this.buffer.length) {
      const larger = Buffer.allocUnsafe(needed * 2);
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    this.buffer.set(chunk, this.length);
    this.length += chunk.length;
  }

  private drain(final: boolean): void {
    this.parser.load(this.buffer, this.length, final);
    const done = this.place === "start" && !this.detect(final) ? this.parser.pos : this.readEvents();
    this.buffer.copyWithin(0, done, this.length);
    this.length -= done;
    this.consumed += done;
    if (this.length > MAX_EVENT_BYTES) throw tooLarge();
    this.wanted = Math.min(this.length * 2, MAX_EVENT_BYTES + 1);
  }

  private detect(final: boolean): boolean {
    this.parser.peek();
    const { pos, line } = this.parser;
    this.line = line;
    if (!final && this.length - pos < DETECTION_BYTES) return false;
    const start = this.buffer.toString("utf8", pos, Math.min(this.length, pos + DETECTION_BYTES));
    this.parser = new PARSERS[detectSyntax(start)]();
    this.parser.load(this.buffer, this.length, final);
    this.parser.pos = pos;
    this.parser.line = line;
    return true;
  }

  /** Returns where the bytes that it could not use yet begin. */
  private readEvents(): number {
    const { parser } = this;
    let { pos: resumeAt, line: resumeLine } = parser;
    try {
      for (;;) {
        const byte = parser.peek();
        // A comment may go on in the next chunk, so only finished lines are given up.
        if (parser.pos >= parser.end) {
          if (parser.line > resumeLine) resumeAt = parser.bytes.lastIndexOf(NEWLINE, parser.end - 1) + 1;
          this.line = parser.line;
          return resumeAt;
        }
        const start = parser.pos;
        if (parser.line > resumeLine) this.indent = indentBefore(parser.bytes, start);
        resumeAt = start;
        resumeLine = this.line = parser.line;
        if (!this.readPunctuation(byte)) this.readEvent(parser, parser.line, this.consumed + start);
        if (parser.pos - start > MAX_EVENT_BYTES) throw tooLarge();
        resumeAt = parser.pos;
        resumeLine = parser.line;
      }
    } catch (error) {
      if (!(error instanceof Incomplete)) throw error;
      parser.line = resumeLine;
      return resumeAt;
    }
  }

  /** Reads the brackets and commas of an array of events. */
  private readPunctuation(byte: number): boolean {
    if (this.place === "bare") return false;
    if (this.place === "after-array") this.parser.expected("nothing after the array of events");
    if (this.place === "start") {
      this.place = byte === OPEN_BRACKET || byte === OPEN_PAREN ? "in-array" : "bare";
      if (this.place === "bare") return false;
      if (byte === OPEN_PAREN) this.closer = CLOSE_PAREN;
    } else if (byte === this.closer) this.place = "after-array";
    else if (byte !== COMMA) return false;
    this.parser.pos++;
    return true;
  }
}

function indentBefore(bytes: Buffer, start: number): number {
  let pos = start;
  while (pos > 0 && bytes[pos - 1] !== NEWLINE) pos--;
  return start - pos;
}

function tooLarge(): Damage {
  return new Damage(`this event is never closed, or is larger than the limit of ${MAX_EVENT_MIB} MiB`);
}
