import type { Datum } from "../datum.js";
import { NEWLINE, RETURN, SPACE, TAB } from "./ascii.js";
import { EdnParser } from "./edn.js";
import { Incomplete } from "./parser.js";

export const TXT_EVENT = /^[ \t]*\S+[ \t]+:(invoke|ok|fail|info)\b/;
/** A line that starts so is an event, perhaps a damaged one, and never more of an error's text. */
const LIKE_AN_EVENT = /^[ \t]*(\d+|:\w+)(\t|[ \t]+:)/;

/** Jepsen's history.txt: the process, type, f and value as EDN, then perhaps an error as raw text, all on one line. */
export class TxtParser extends EdnParser {
  override readonly syntax = "txt";

  override event(): Datum {
    const { line } = this;
    const [process, type, f, value] = ["process", "type", "f", "value"].map((name) => this.column(name));
    if (this.line !== line) this.fail("the value does not end on its line");
    if (typeof value === "string" && "nil".startsWith(value) && this.onlyPaddingLeft()) throw new Incomplete();
    const separator = this.bytes[this.pos];
    if (separator > SPACE) this.expected("a tab or the end of the line");
    const error = this.restOfLine().trim();
    if (error === "") return { type, process, f, value };
    return { type, process, f, value, error: (error + this.continuation()).trimEnd() };
  }

  private column(name: string): Datum {
    while (this.bytes[this.pos] === TAB || this.bytes[this.pos] === SPACE) this.pos++;
    const byte = this.bytes[this.pos];
    if (byte === NEWLINE || byte === RETURN) this.expected(`a column for the ${name}`);
    return this.value(1);
  }

  private isAtLineBreak(): boolean {
    const byte = this.bytes[this.pos];
    return byte === NEWLINE || (byte === RETURN && this.bytes[this.pos + 1] !== NEWLINE);
  }

  /** Stops at the line break. */
  private restOfLine(): string {
    const start = this.pos;
    while (this.pos < this.end && !this.isAtLineBreak()) this.pos++;
    if (this.pos === this.end && !this.final) throw new Incomplete();
    return this.bytes.toString("utf8", start, this.pos);
  }

  /** An error is printed raw, so its text may run over several lines. */
  private continuation(): string {
    let text = "";
    while (this.pos < this.end) {
      const lineBreak = this.pos++;
      const next = this.restOfLine();
      if (LIKE_AN_EVENT.test(next) || TXT_EVENT.test(next)) {
        this.pos = lineBreak;
        break;
      }
      if (this.bytes[lineBreak] === NEWLINE) this.line++;
      text += `\n${next.trimEnd()}`;
    }
    return text;
  }
}
