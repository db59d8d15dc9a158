import { type Datum, show, toJsonText } from "../datum.js";
import * as ascii from "./ascii.js";
import { exactInteger, Parser } from "./parser.js";

const { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, CLOSE_PAREN, COLON, COMMA, HASH, NEWLINE, OPEN_BRACE } = ascii;
const { OPEN_BRACKET, OPEN_PAREN, QUOTE, RETURN, SEMICOLON, SPACE, TAB, UNDERSCORE } = ascii;

const INTEGER = /^[+-]?(0|[1-9]\d*)N?$/;
const DECIMAL = /^[+-]?(0|[1-9]\d*)(\.\d*)?([eE][+-]?\d+)?M?$/;
/** Ratios, and the addresses that Clojure prints in `#object[...]`, are kept as text. */
const OTHER_NUMBER = /^[+-]?(\d+\/\d+|0x[\da-f]+)$/i;

/** Reads what Clojure prints. Keywords and symbols become strings, sets and lists arrays, and tags are dropped. */
export class EdnParser extends Parser {
  readonly syntax: "edn" | "txt" = "edn";
  readonly delimiters = ascii.byteSet(`${ascii.CONTROLS} ,;[]{}()"`);

  peek(): number {
    for (;;) {
      const byte = this.bytes[this.pos];
      if (byte === SPACE || byte === COMMA) this.pos++;
      else if (byte > HASH && byte !== SEMICOLON) return byte;
      else if (!this.skipRareSpace(byte)) return byte;
    }
  }

  hasItem(closer: number): boolean {
    if (this.peek() !== closer) return true;
    this.pos++;
    return false;
  }

  fieldName(depth: number): string {
    const name = this.value(depth);
    if (typeof name === "string") return name;
    // Quotes are dropped, or each map nested in a key would double the backslashes of the one inside it.
    return toJsonText(name).replaceAll('"', "");
  }

  value(depth: number): Datum {
    switch (this.peek()) {
      case QUOTE:
        return this.string();
      case OPEN_BRACKET:
        return this.list(CLOSE_BRACKET, depth);
      case OPEN_PAREN:
        return this.list(CLOSE_PAREN, depth);
      case OPEN_BRACE:
        return this.map(depth);
      case HASH:
        return this.tagged(depth);
      case COLON:
        this.pos++;
        return this.token() || this.expected("a keyword's name");
      case BACKSLASH:
        return this.character();
      default: {
        const natural = this.natural();
        return natural >= 0 ? natural : this.literal();
      }
    }
  }

  private discarding = 0;

  /** Skips a line break, a tab, a comment or a form discarded with `#_`. */
  private skipRareSpace(byte: number): boolean {
    if (byte === NEWLINE || byte === RETURN || byte === TAB) {
      if (byte === NEWLINE) this.line++;
      this.pos++;
    } else if (byte === SEMICOLON) {
      while (this.pos < this.end && this.bytes[this.pos] !== NEWLINE) this.pos++;
    } else if (byte === HASH && this.bytes[this.pos + 1] === UNDERSCORE) {
      this.pos += 2;
      this.discard();
    } else return false;
    return true;
  }

  private discard(): void {
    try {
      // Each level may hold a full depth of its own, so few are allowed.
      this.discarding += 32;
      this.checkDepth(this.discarding);
      this.value(this.discarding);
    } finally {
      this.discarding -= 32;
    }
  }

  private tagged(depth: number): Datum {
    this.checkDepth(depth);
    const byte = this.bytes[++this.pos];
    if (byte === OPEN_BRACE) return this.list(CLOSE_BRACE, depth);
    if (byte === QUOTE) return this.string();
    const tag = this.token() || this.expected("a tag");
    if (tag.startsWith("#") || tag.startsWith("'")) return `#${tag}`;
    // A tagged map stays at its depth, so that an event is at the top with or without a tag.
    return this.peek() === OPEN_BRACE ? this.map(depth) : this.value(depth + 1);
  }

  private character(): string {
    if (++this.pos >= this.end) this.expected("a character");
    return this.token() || String.fromCharCode(this.bytes[this.pos++]);
  }

  private literal(): Datum {
    const token = this.token();
    if (token === "") return this.expected("a value");
    if (token === "nil") return null;
    if (token === "true" || token === "false") return token === "true";
    if (!/^[+-]?\d/.test(token) || OTHER_NUMBER.test(token)) return token;
    if (INTEGER.test(token)) return exactInteger(token.replace("N", ""));
    return DECIMAL.test(token) ? Number(token.replace("M", "")) : this.fail(`${show(token)} is not a number`);
  }
}
