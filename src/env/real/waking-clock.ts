import type { Clock } from "../env.js";

const TICK_MS = 200;
/** A running process looks at the clock more often than this, even on a busy machine. */
const LONGEST_GAP_MS = 2000;

/**
 * A clock whose monotonic time stands still while this process is suspended, as by Ctrl-Z or a closed lid. A deadline
 * then measures only the time in which we were there to hear an answer.
 */
export function wakingClock(base: Clock, onWaking: (sleptMs: number) => void): Clock & { stop(): void } {
  let seenAtMs = base.monotonicMs();
  let sleptMs = 0;

  function monotonicMs(): number {
    const nowMs = base.monotonicMs();
    const gapMs = nowMs - seenAtMs;
    seenAtMs = nowMs;
    if (gapMs > LONGEST_GAP_MS) {
      sleptMs += gapMs;
      onWaking(gapMs);
    }
    return nowMs - sleptMs;
  }
  const ticker = setInterval(monotonicMs, TICK_MS).unref();

  return {
    stop: () => clearInterval(ticker),
    monotonicMs,
    wallMs: () => base.wallMs(),
    after(delayMs, action) {
      const dueAtMs = monotonicMs() + delayMs;
      let sleptBeforeMs = sleptMs;
      const fire = (): void => {
        const leftMs = dueAtMs - monotonicMs();
        const hasSlept = sleptMs > sleptBeforeMs;
        sleptBeforeMs = sleptMs;
        if (hasSlept && leftMs > 0) cancel = base.after(leftMs, fire);
        else action();
      };
      let cancel = base.after(delayMs, fire);
      return () => cancel();
    },
  };
}
