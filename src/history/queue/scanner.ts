import type { Datum } from "../datum.js";
import { NEMESIS } from "../event.js";
import * as ascii from "../syntax/ascii.js";
import { Literal } from "../syntax/literal.js";
import type { Parser } from "../syntax/parser.js";
import { type FlatEvent, NO_FIELDS } from "./flat-event.js";

const { CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, HASH, OPEN_BRACE, OPEN_BRACKET, QUOTE, SPACE, ZERO } = ascii;

/** What a step of the scanner returns, in place of the next position, at bytes that it does not expect. */
const DECLINE = 0;
const OP_TAG = "#jepsen.history.Op";
const SCANNED_FIELDS = new Set(["index", "time", "type", "process", "f", "value"]);
/** How deep in an event the parts of a send and of a polled record lie, at most. */
const SEND_DEPTH = 4;
const RECORD_DEPTH = 6;

function spellings(field: (name: string) => string, word: (name: string) => string) {
  const [index, time, type, process, f, value] = [...SCANNED_FIELDS].map((name) => new Literal(field(name)));
  const words = ["invoke", "ok", "fail", "info", "txn", "send", "poll"].map((name) => new Literal(word(name)));
  const [invoke, ok, fail, info, txn, send, poll] = words;
  return { index, time, type, process, f, value, invoke, ok, fail, info, txn, send, poll };
}

const SPELLINGS = {
  json: spellings(
    (name) => `"${name}":`,
    (name) => `"${name}"`,
  ),
  edn: spellings(
    (name) => `:${name} `,
    (name) => `:${name}`,
  ),
};

/**
 * Reads a send, poll or txn event, as programs print it on one line of JSON or EDN, straight into a flat event. It declines
 * whatever it does not expect, and the general parser then reads that event or says what is wrong with it.
 *
 * Each method takes a position and returns the next, since a cursor kept in a field takes twice the time.
 */
export class Scanner {
  private readonly isJson: boolean;
  private readonly spelled: (typeof SPELLINGS)["json"];
  private bytes: Buffer = Buffer.alloc(0);
  private view = new DataView(this.bytes.buffer);
  /** What `atom` last read. */
  private datum: Datum = null;

  constructor(
    private readonly parser: Parser,
    private readonly flat: FlatEvent,
  ) {
    this.isJson = parser.syntax === "json";
    this.spelled = this.isJson ? SPELLINGS.json : SPELLINGS.edn;
  }

  event(): boolean {
    const { parser, flat } = this;
    const { bytes } = parser;
    if (bytes !== this.bytes)
      [this.bytes, this.view] = [bytes, new DataView(bytes.buffer, bytes.byteOffset, bytes.length)];
    let { pos } = parser;
    if (bytes[pos] === HASH && !this.isJson && bytes.toString("latin1", pos, pos + OP_TAG.length) === OP_TAG) {
      pos += OP_TAG.length;
    }
    if (bytes[pos++] !== OPEN_BRACE) return false;
    flat.clear();
    pos = this.fields(pos);
    parser.pos = pos;
    const isWhole = flat.type !== undefined && flat.f !== undefined;
    return pos !== DECLINE && isWhole && flat.process !== NEMESIS;
  }

  private fields(start: number): number {
    const { flat, spelled, view, bytes } = this;
    let hasIndex = false;
    let hasValue = false;
    let pos = start;
    do {
      if (!hasIndex && spelled.index.isAt(view, pos)) {
        pos = this.atom(this.space(pos + spelled.index.length), 1);
        hasIndex = true;
      } else if (flat.time === undefined && spelled.time.isAt(view, pos)) {
        pos = this.large(this.space(pos + spelled.time.length));
        flat.time = this.datum;
      } else if (flat.type === undefined && spelled.type.isAt(view, pos)) {
        pos = this.type(this.space(pos + spelled.type.length));
      } else if (flat.process === undefined && spelled.process.isAt(view, pos)) {
        pos = this.atom(this.space(pos + spelled.process.length), 1);
        flat.process = this.datum;
      } else if (flat.f === undefined && spelled.f.isAt(view, pos)) {
        pos = this.f(this.space(pos + spelled.f.length));
      } else if (!hasValue && spelled.value.isAt(view, pos)) {
        pos = this.steps(this.space(pos + spelled.value.length));
        hasValue = true;
      } else pos = this.otherField(pos);
      if (pos === DECLINE) return DECLINE;
      if (bytes[pos] === CLOSE_BRACE) return hasValue ? pos + 1 : DECLINE;
      pos = this.separator(pos);
    } while (pos !== DECLINE);
    return DECLINE;
  }

  private type(pos: number): number {
    const { spelled, view, flat } = this;
    const { invoke, ok, fail, info } = spelled;
    const word = invoke.isAt(view, pos) ? invoke : ok.isAt(view, pos) ? ok : fail.isAt(view, pos) ? fail : info;
    flat.type = word === invoke ? "invoke" : word === ok ? "ok" : word === fail ? "fail" : "info";
    return word !== info || info.isAt(view, pos) ? pos + word.length : DECLINE;
  }

  private f(pos: number): number {
    const { spelled, view, flat } = this;
    const { txn, send, poll } = spelled;
    const word = txn.isAt(view, pos) ? txn : send.isAt(view, pos) ? send : poll;
    flat.f = word === txn ? "txn" : word === send ? "send" : "poll";
    return word !== poll || poll.isAt(view, pos) ? pos + word.length : DECLINE;
  }

  private otherField(pos: number): number {
    const { flat, parser } = this;
    if (this.bytes[pos] !== (this.isJson ? QUOTE : COLON)) return DECLINE;
    parser.pos = pos;
    const name = parser.fieldName(1);
    if (name in flat.fields || SCANNED_FIELDS.has(name)) return DECLINE;
    if (flat.fields === NO_FIELDS) flat.fields = {};
    (flat.fields as Record<string, Datum>)[name] = parser.value(1);
    return parser.pos;
  }

  private steps(start: number): number {
    const { bytes, view } = this;
    const { send, poll } = this.spelled;
    if (bytes[start] !== OPEN_BRACKET) return DECLINE;
    let pos = start + 1;
    while (pos !== DECLINE && bytes[pos++] === OPEN_BRACKET) {
      if (send.isAt(view, pos)) pos = this.send(pos + send.length);
      else pos = poll.isAt(view, pos) ? this.poll(pos + poll.length) : DECLINE;
      if (pos === DECLINE || bytes[pos++] !== CLOSE_BRACKET) return DECLINE;
      if (bytes[pos] === CLOSE_BRACKET) return pos + 1;
      pos = this.separator(pos);
    }
    return DECLINE;
  }

  private send(start: number): number {
    let pos = this.atom(this.separator(start), SEND_DEPTH);
    const key = this.datum;
    pos = this.separator(pos);
    const isPair = pos !== DECLINE && this.bytes[pos] === OPEN_BRACKET;
    if (isPair) pos = this.separator(this.atom(pos + 1, SEND_DEPTH));
    const offset = isPair ? this.datum : null;
    pos = this.atom(pos, SEND_DEPTH);
    if (pos === DECLINE || (isPair && this.bytes[pos++] !== CLOSE_BRACKET)) return DECLINE;
    this.flat.addSend(key, offset, this.datum);
    return pos;
  }

  private poll(start: number): number {
    const { bytes, flat } = this;
    flat.pollCount++;
    if (bytes[start] === CLOSE_BRACKET) return start;
    let pos = this.separator(start);
    if (pos === DECLINE || bytes[pos++] !== OPEN_BRACE) return DECLINE;
    flat.answeredPollCount++;
    if (bytes[pos] === CLOSE_BRACE) return pos + 1;
    do {
      pos = this.polledKey(pos);
      flat.beginBatch(this.datum);
      pos = this.records(pos);
      if (pos === DECLINE) return DECLINE;
      if (bytes[pos] === CLOSE_BRACE) return pos + 1;
      pos = this.separator(pos);
    } while (pos !== DECLINE);
    return DECLINE;
  }

  /** Reads 9 or "9" without making a string, and moves to the key's records. */
  private polledKey(start: number): number {
    const { bytes, isJson } = this;
    let pos = DECLINE;
    if (bytes[start] === QUOTE) {
      pos = this.natural(start + 1);
      pos = pos !== DECLINE && bytes[pos] === QUOTE ? pos + 1 : this.atom(start, SEND_DEPTH);
    } else if (!isJson) pos = this.atom(start, SEND_DEPTH);
    if (pos === DECLINE || (typeof this.datum !== "string" && !Number.isSafeInteger(this.datum))) return DECLINE;
    return bytes[pos] === (isJson ? COLON : SPACE) ? this.space(pos + 1) : DECLINE;
  }

  private records(start: number): number {
    const { bytes, flat } = this;
    if (start === DECLINE || bytes[start] !== OPEN_BRACKET) return DECLINE;
    let pos = start + 1;
    if (bytes[pos] === CLOSE_BRACKET) return pos + 1;
    while (pos !== DECLINE && bytes[pos] === OPEN_BRACKET) {
      pos = this.separator(this.atom(pos + 1, RECORD_DEPTH));
      const offset = this.datum;
      pos = this.atom(pos, RECORD_DEPTH);
      if (pos === DECLINE || bytes[pos++] !== CLOSE_BRACKET) return DECLINE;
      flat.addRead(offset, this.datum);
      if (bytes[pos] === CLOSE_BRACKET) return pos + 1;
      pos = this.separator(pos);
    }
    return DECLINE;
  }

  /** Reads a number, a string, a keyword or null. */
  private atom(start: number, depth: number): number {
    if (start === DECLINE) return DECLINE;
    const end = this.natural(start);
    return end === DECLINE ? this.otherAtom(start, depth) : end;
  }

  private otherAtom(start: number, depth: number): number {
    const { parser } = this;
    const byte = this.bytes[start];
    if (parser.delimiters[byte] === 1 && byte !== QUOTE) return DECLINE;
    parser.pos = start;
    this.datum = parser.value(depth);
    return typeof this.datum === "object" && this.datum !== null ? DECLINE : parser.pos;
  }

  /** Reads a plain run of up to nine digits, in integer arithmetic. Its caller declines if a fraction follows. */
  private natural(start: number): number {
    const { bytes } = this;
    let number = bytes[start] - ZERO;
    if (number >>> 0 > 9) return DECLINE;
    let pos = start + 1;
    for (let digit = bytes[pos] - ZERO; digit >>> 0 <= 9; digit = bytes[++pos] - ZERO) {
      if (number === 0 || number >= 1e8) return DECLINE;
      number = number * 10 + digit;
    }
    this.datum = number;
    return pos;
  }

  /** Reads what is likely to be a long integer. */
  private large(start: number): number {
    const { parser } = this;
    parser.pos = start;
    this.datum = parser.natural();
    return this.datum >= 0 ? parser.pos : this.otherAtom(start, 1);
  }

  private separator(pos: number): number {
    if (pos === DECLINE) return DECLINE;
    const byte = this.bytes[pos];
    if (byte === COMMA) return this.space(pos + 1);
    return byte === SPACE && !this.isJson ? pos + 1 : DECLINE;
  }

  private space(pos: number): number {
    return this.bytes[pos] === SPACE ? pos + 1 : pos;
  }
}
