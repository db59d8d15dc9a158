/** The line in which a built-in agent logs that a client wants what it does not serve, and how to read it back. */

export interface Unserved {
  readonly what: string;
  readonly clientId: string | null;
}

const MARK = "not served: ";
const MAX_ID_LENGTH = 100;

export function unservedLine({ what, clientId }: Unserved): string {
  // Any text can be a client's id, and this one is bound for a terminal.
  const shown = clientId?.slice(0, MAX_ID_LENGTH).replace(/\p{C}/gu, "?") ?? null;
  return `${MARK}${JSON.stringify({ what, clientId: shown })}`;
}

export function parseUnservedLine(line: string): Unserved | undefined {
  const at = line.indexOf(MARK);
  try {
    return at < 0 ? undefined : JSON.parse(line.slice(at + MARK.length));
  } catch {
    // It is still being written.
    return undefined;
  }
}
