import { STOP_SIGNALS } from "../core/signals.js";

const LINGER_MS = 200;

/** The first signal asks the command to wind down, and the second ends it. */
export function stopOnSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => stop.abort());
  return stop.signal;
}

/** An app file may have left connections or timers open. */
export function exitSoon(): void {
  setTimeout(() => process.stdout.write("", () => process.exit()), LINGER_MS).unref();
}
