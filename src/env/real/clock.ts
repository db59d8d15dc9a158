import { readFileSync } from "node:fs";
import type { Clock } from "../env.js";

const REREAD_MS = 5;

/** `offsetFile` holds a signed number of seconds to add to the wall clock, as libfaketime's file does. */
export function realClock(offsetFile?: string): Clock {
  let offsetMs = 0;
  let readAtMs = Number.NEGATIVE_INFINITY;

  function currentOffsetMs(): number {
    if (offsetFile !== undefined && performance.now() - readAtMs > REREAD_MS) {
      offsetMs = Math.round(Number(readFileSync(offsetFile, "latin1")) * 1000);
      readAtMs = performance.now();
    }
    return offsetMs;
  }

  return {
    monotonicMs: () => performance.now(),
    wallMs: () => Date.now() + currentOffsetMs(),
    after(delayMs, action) {
      if (delayMs <= 0) {
        const immediate = setImmediate(action);
        return () => clearImmediate(immediate);
      }
      const timer = setTimeout(action, delayMs);
      return () => clearTimeout(timer);
    },
  };
}
