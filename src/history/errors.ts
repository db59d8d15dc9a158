import { type Datum, isAbsent, show } from "./datum.js";

/** What a deliberate abort completes with. It is no error of the system's. */
export const ABORTED = "aborted";

const MAX_KINDS = 1000;
const MAX_CHARACTERS = 300;

/** Errors that differ only in their numbers, such as ports and offsets. */
export interface ErrorKind {
  /** The first of them, and its line. */
  readonly error: string;
  readonly line: number;
  count: number;
}

/** Counts the errors of a history, in bounded memory. */
export class ErrorTally {
  private readonly byText = new Map<string, ErrorKind>();
  private readonly byPattern = new Map<string, ErrorKind>();

  add(error: Datum | undefined, line: number): void {
    if (isAbsent(error) || error === ABORTED) return;
    const text = typeof error === "string" ? error : show(error);
    const kind = this.byText.get(text) ?? this.kindOf(text, line);
    if (kind) kind.count++;
  }

  commonestFirst(): ErrorKind[] {
    return [...this.byPattern.values()].sort((a, b) => b.count - a.count);
  }

  private kindOf(text: string, line: number): ErrorKind | undefined {
    const error = text.slice(0, MAX_CHARACTERS);
    const pattern = error.replace(/\d+/g, "0");
    if (!this.byPattern.has(pattern) && this.byPattern.size < MAX_KINDS) {
      this.byPattern.set(pattern, { error, count: 0, line });
    }
    const kind = this.byPattern.get(pattern);
    if (kind && text === error && this.byText.size < MAX_KINDS) this.byText.set(text, kind);
    return kind;
  }
}
