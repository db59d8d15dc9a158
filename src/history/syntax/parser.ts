import { Damage, type Datum, type Fields, isList } from "../datum.js";
import { BACKSLASH, byteSet, CLOSE_BRACE, CONTROLS, NEWLINE, NINE, QUOTE, ZERO } from "./ascii.js";

const MAX_DEPTH = 256;

/** The bytes ran out in the middle of an event. */
export class Incomplete extends Error {}

/** NUL is here because a crash can leave a file padded with it. */
const PADDING = byteSet(" \t\r\n\0");
const STRING_STOPS = byteSet(`${CONTROLS}"\\`);
const ESCAPES = new Map(
  Object.entries({ b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\", "/": "/" }),
);
/** So many digits always fit a double exactly. */
const EXACT_DIGITS = 15;

/** A cursor over bytes, with what JSON and EDN have in common. `bytes[end]` is always 0, which stops every loop. */
export abstract class Parser {
  bytes: Buffer = Buffer.alloc(1);
  pos = 0;
  end = 0;
  line = 1;
  /** No bytes will follow `end`. */
  final = false;

  abstract readonly syntax: "json" | "edn" | "txt";
  /** Holds 1 for each byte that ends a number or a bare word. */
  abstract readonly delimiters: Uint8Array;

  /** Moves past white space, and returns the next byte. */
  abstract peek(): number;
  /** Moves to the next item of a collection, or past its `closer` and returns false. */
  abstract hasItem(closer: number, isFirst: boolean): boolean;
  /** Reads a map's key, and moves to its value. */
  abstract fieldName(depth: number): string;
  abstract value(depth: number): Datum;

  event(): Datum {
    return this.value(0);
  }

  load(bytes: Buffer, end: number, final: boolean): void {
    bytes[end] = 0;
    this.bytes = bytes;
    this.pos = 0;
    this.end = end;
    this.final = final;
  }

  /** Reads a plain run of digits. Returns -1, and stays put, at anything else. */
  natural(): number {
    const { bytes, pos: start } = this;
    let pos = start;
    let number = 0;
    let byte = bytes[pos];
    while (byte >= ZERO && byte <= NINE) {
      number = number * 10 + (byte - ZERO);
      byte = bytes[++pos];
    }
    const digits = pos - start;
    if (digits === 0 || digits > EXACT_DIGITS || this.delimiters[byte] === 0) return -1;
    if (digits > 1 && bytes[start] === ZERO) return -1;
    this.pos = pos;
    return number;
  }

  onlyPaddingLeft(): boolean {
    let pos = this.pos;
    while (pos < this.end && PADDING[this.bytes[pos]] === 1) pos++;
    return pos >= this.end;
  }

  fail(cause: string): never {
    throw this.onlyPaddingLeft() ? new Incomplete() : new Damage(cause);
  }

  expected(what: string): never {
    const found = this.bytes.toString("utf8", this.pos, Math.min(this.end, this.pos + 20)).split(/[\r\n]/)[0];
    return this.fail(`expected ${what}, but found ${found === "" ? "the end of the line" : JSON.stringify(found)}`);
  }

  protected list(closer: number, depth: number): Datum[] {
    this.enter(depth);
    const items: Datum[] = [];
    while (this.hasItem(closer, items.length === 0)) items.push(this.value(depth + 1));
    return items;
  }

  protected map(depth: number): Fields {
    this.enter(depth);
    const fields: Record<string, Datum> = {};
    for (let isFirst = true; this.hasItem(CLOSE_BRACE, isFirst); isFirst = false) {
      const name = this.fieldName(depth + 1);
      let value = this.value(depth + 1);
      if (Object.hasOwn(fields, name)) {
        if (depth === 0) this.fail(`the field ${JSON.stringify(name)} appears twice`);
        // A poll may spell one key in two ways, and neither list of records may be dropped.
        const earlier = fields[name];
        if (isList(earlier) && isList(value)) value = append(earlier as Datum[], value);
      }
      if (name === "__proto__") Object.defineProperty(fields, name, { value, enumerable: true, configurable: true });
      else fields[name] = value;
    }
    return fields;
  }

  protected checkDepth(depth: number): void {
    if (depth >= MAX_DEPTH) throw new Damage(`values are nested more than ${MAX_DEPTH} deep`);
  }

  /** Reads up to the next delimiter. */
  protected token(): string {
    const start = this.pos;
    this.pos = skipUntil(this.delimiters, this.bytes, start);
    return this.bytes.toString("utf8", start, this.pos);
  }

  protected string(): string {
    const { bytes } = this;
    let text = "";
    let start = ++this.pos;
    for (;;) {
      this.pos = skipUntil(STRING_STOPS, bytes, this.pos);
      const byte = bytes[this.pos];
      if (byte === QUOTE) return text + bytes.toString("utf8", start, this.pos++);
      if (byte === BACKSLASH) {
        text += bytes.toString("utf8", start, this.pos) + this.escape();
        start = this.pos;
        continue;
      }
      if (this.syntax === "json" || this.pos >= this.end) this.expected("a closing quote");
      if (byte === NEWLINE) this.line++;
      this.pos++;
    }
  }

  private escape(): string {
    const letter = String.fromCharCode(this.bytes[++this.pos]);
    if (letter !== "u") {
      // EDN prints regular expressions as strings whose backslashes stand for themselves.
      const lenient = this.syntax !== "json" && letter >= " " && letter <= "~";
      const character = ESCAPES.get(letter) ?? (lenient ? `\\${letter}` : this.expected("an escape such as \\n"));
      this.pos++;
      return character;
    }
    const start = ++this.pos;
    for (; this.pos < start + 4; this.pos++) {
      if (!/[\da-f]/i.test(String.fromCharCode(this.bytes[this.pos]))) this.expected("four hexadecimal digits");
    }
    return String.fromCharCode(Number.parseInt(this.bytes.toString("latin1", start, this.pos), 16));
  }

  private enter(depth: number): void {
    this.checkDepth(depth);
    this.pos++;
  }
}

function skipUntil(stops: Uint8Array, bytes: Buffer, start: number): number {
  let pos = start;
  while (stops[bytes[pos]] === 0) pos++;
  return pos;
}

function append(list: Datum[], more: readonly Datum[]): Datum[] {
  for (const item of more) list.push(item);
  return list;
}

/** BigInt takes more than linear time, and no real integer comes near this length. */
const MAX_DIGITS = 1000;

export function exactInteger(digits: string): number | bigint {
  if (digits.length > MAX_DIGITS) throw new Damage(`an integer has more than ${MAX_DIGITS} digits`);
  const number = Number(digits);
  return Number.isSafeInteger(number) ? number + 0 : BigInt(digits);
}
