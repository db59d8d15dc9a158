import { type Datum, show } from "../datum.js";
import * as ascii from "./ascii.js";
import { exactInteger, Parser } from "./parser.js";

const { CLOSE_BRACKET, COLON, COMMA, NEWLINE, OPEN_BRACE, OPEN_BRACKET, QUOTE, RETURN, SPACE, TAB } = ascii;

const INTEGER = /^-?(0|[1-9]\d*)$/;
const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Unlike JSON.parse, this keeps large integers exact, bounds nesting, and tells a cut-off event from a damaged one. */
export class JsonParser extends Parser {
  readonly syntax = "json";
  readonly delimiters = ascii.byteSet(' \t\r\n\0,:[]{}"');

  peek(): number {
    let byte = this.bytes[this.pos];
    while (byte <= SPACE && (byte === SPACE || byte === NEWLINE || byte === RETURN || byte === TAB)) {
      if (byte === NEWLINE) this.line++;
      byte = this.bytes[++this.pos];
    }
    return byte;
  }

  hasItem(closer: number, isFirst: boolean): boolean {
    const byte = this.peek();
    if (byte === closer) {
      this.pos++;
      return false;
    }
    if (isFirst) return true;
    if (byte !== COMMA) this.expected(`"," or "${String.fromCharCode(closer)}"`);
    this.pos++;
    return true;
  }

  fieldName(): string {
    if (this.peek() !== QUOTE) this.expected("a field's name in double quotes");
    const name = this.string();
    if (this.peek() !== COLON) this.expected('":"');
    this.pos++;
    return name;
  }

  value(depth: number): Datum {
    const byte = this.peek();
    if (byte === QUOTE) return this.string();
    if (byte === OPEN_BRACKET) return this.list(CLOSE_BRACKET, depth);
    if (byte === OPEN_BRACE) return this.map(depth);
    const natural = this.natural();
    return natural >= 0 ? natural : this.literal();
  }

  private literal(): Datum {
    const token = this.token();
    if (token === "") return this.expected("a value");
    if (token === "null") return null;
    if (token === "true" || token === "false") return token === "true";
    if (INTEGER.test(token)) return exactInteger(token);
    return DECIMAL.test(token) ? Number(token) : this.fail(`${show(token)} is not a JSON value`);
  }
}
