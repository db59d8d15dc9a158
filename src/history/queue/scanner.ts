import type { Datum } from "../datum.js";
import { NEMESIS } from "../event.js";
import * as ascii from "../syntax/ascii.js";
import type { Parser } from "../syntax/parser.js";
import { type Draft, hasSteps, NO_FIELDS } from "./draft.js";

const { CLOSE_BRACE, CLOSE_BRACKET, COLON, HASH, OPEN_BRACE, OPEN_BRACKET, QUOTE } = ascii;

const WORDS = "index time type process f value invoke ok fail info send poll txn".split(" ").map((text) => ({
  // Going through a property name interns the string, so that comparing it is comparing pointers.
  text: Object.keys({ [text]: true })[0],
  bytes: Buffer.from(text),
}));
const WORDS_BY_INITIAL = Array.from({ length: 256 }, (_, byte) => WORDS.filter(({ bytes }) => bytes[0] === byte));
const OP_TAG = Buffer.from("#jepsen.history.Op");

/** How deep a send's or a record's parts lie in an event. */
const SEND_DEPTH = 3;
const RECORD_DEPTH = 6;

/**
 * Reads a send, poll or txn event from JSON or EDN straight into a draft, building no arrays or maps on the way.
 * It declines whatever it does not expect, and the general parser then reads that event or says what is wrong.
 */
export class Scanner {
  private readonly isJson: boolean;

  constructor(
    readonly parser: Parser,
    private readonly draft: Draft,
  ) {
    this.isJson = parser.syntax === "json";
  }

  event(): boolean {
    const { parser, draft } = this;
    if (!this.isJson && parser.bytes[parser.pos] === HASH && this.matches(OP_TAG, parser.pos)) {
      parser.pos += OP_TAG.length;
    }
    if (!this.open(OPEN_BRACE)) return false;
    draft.clear();
    let hasIndex = false;
    let hasValue = false;
    for (let isFirst = true; parser.hasItem(CLOSE_BRACE, isFirst); isFirst = false) {
      const name = this.fieldName();
      if (name === "index" && !hasIndex) hasIndex = this.atom(1) !== undefined;
      else if (name === "time" && draft.time === undefined) draft.time = this.atom(1);
      else if (name === "type" && draft.type === undefined) draft.type = this.word() ?? parser.value(1);
      else if (name === "process" && draft.process === undefined) draft.process = this.atom(1);
      else if (name === "f" && draft.f === undefined) draft.f = this.word() ?? parser.value(1);
      else if (name === "value" && !hasValue) {
        hasValue = this.steps();
        if (!hasValue) return false;
      } else if (!this.otherField(name)) return false;
    }
    return hasValue && hasSteps(draft.f) && draft.process !== NEMESIS;
  }

  private otherField(name: string): boolean {
    const { draft } = this;
    if (name in draft.fields || WORDS.some(({ text }) => text === name)) return false;
    if (draft.fields === NO_FIELDS) draft.fields = {};
    (draft.fields as Record<string, Datum>)[name] = this.parser.value(1);
    return true;
  }

  private steps(): boolean {
    const { parser } = this;
    if (!this.open(OPEN_BRACKET)) return false;
    for (let isFirst = true; parser.hasItem(CLOSE_BRACKET, isFirst); isFirst = false) {
      if (!this.open(OPEN_BRACKET)) return false;
      const kind = this.word();
      if (!(kind === "send" ? this.send() : kind === "poll" && this.poll())) return false;
    }
    return true;
  }

  private send(): boolean {
    if (!this.more()) return false;
    const key = this.atom(SEND_DEPTH);
    if (!this.more()) return false;
    const isPair = this.open(OPEN_BRACKET);
    if (isPair && this.parser.peek() === CLOSE_BRACKET) return false;
    const offset = isPair ? this.atom(SEND_DEPTH + 1) : null;
    if (isPair && !this.more()) return false;
    const value = this.atom(isPair ? SEND_DEPTH + 1 : SEND_DEPTH);
    if (typeof value === "object" || (isPair && this.more())) return false;
    this.draft.addSend(key, offset, value);
    return !this.more();
  }

  private poll(): boolean {
    const { parser, draft } = this;
    draft.pollCount++;
    if (!this.more()) return true;
    if (!this.open(OPEN_BRACE)) return false;
    draft.answeredPollCount++;
    for (let isFirst = true; parser.hasItem(CLOSE_BRACE, isFirst); isFirst = false) {
      const key = this.polledKey();
      if (!this.records()) return false;
      draft.endBatch(key);
    }
    return !this.more();
  }

  private records(): boolean {
    const { parser, draft } = this;
    if (!this.open(OPEN_BRACKET)) return false;
    for (let isFirst = true; parser.hasItem(CLOSE_BRACKET, isFirst); isFirst = false) {
      if (!this.open(OPEN_BRACKET) || parser.peek() === CLOSE_BRACKET) return false;
      const offset = this.atom(RECORD_DEPTH);
      if (!this.more()) return false;
      draft.addRead(offset, this.atom(RECORD_DEPTH));
      if (this.more()) return false;
    }
    return true;
  }

  /** Reads 9 or "9" without making a string. */
  private polledKey(): Datum {
    const { parser } = this;
    const isQuoted = parser.peek() === QUOTE;
    const start = parser.pos;
    if (isQuoted) parser.pos++;
    const key = isQuoted || !this.isJson ? parser.natural() : -1;
    if (key >= 0 && (!isQuoted || parser.bytes[parser.pos++] === QUOTE) && this.colon()) return key;
    parser.pos = start;
    return parser.fieldName(SEND_DEPTH + 1);
  }

  private fieldName(): string {
    const { parser } = this;
    parser.peek();
    const start = parser.pos;
    const word = this.word();
    if (word !== undefined && this.colon()) return word;
    parser.pos = start;
    return parser.fieldName(1);
  }

  /** Reads one of WORDS as a JSON string or an EDN keyword, or else stays put. */
  private word(): string | undefined {
    const { parser, isJson } = this;
    if (parser.peek() !== (isJson ? QUOTE : COLON)) return undefined;
    const start = parser.pos + 1;
    const candidates = WORDS_BY_INITIAL[parser.bytes[start]];
    for (let i = 0; i < candidates.length; i++) {
      const { text, bytes } = candidates[i];
      if (!this.matches(bytes, start)) continue;
      const end = start + bytes.length;
      if (isJson ? parser.bytes[end] !== QUOTE : parser.delimiters[parser.bytes[end]] === 0) continue;
      parser.pos = isJson ? end + 1 : end;
      return text;
    }
    return undefined;
  }

  private matches(expected: Uint8Array, start: number): boolean {
    const { bytes } = this.parser;
    for (let i = 1; i < expected.length; i++) if (bytes[start + i] !== expected[i]) return false;
    return true;
  }

  private atom(depth: number): Datum {
    const { parser } = this;
    parser.peek();
    const natural = parser.natural();
    return natural >= 0 ? natural : parser.value(depth);
  }

  private colon(): boolean {
    if (!this.isJson) return true;
    return this.parser.bytes[this.parser.pos++] === COLON;
  }

  private open(opener: number): boolean {
    if (this.parser.peek() !== opener) return false;
    this.parser.pos++;
    return true;
  }

  /** Moves to a vector's next item, or past its end. */
  private more(): boolean {
    return this.parser.hasItem(CLOSE_BRACKET, false);
  }
}
