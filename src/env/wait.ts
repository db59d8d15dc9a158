import type { Clock } from "./env.js";

export class DeadlineError extends Error {
  override readonly name = "DeadlineError";
}

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}

/** Stops waiting for the work at the deadline. The work itself goes on. */
export function withDeadline<T>(clock: Clock, timeoutMs: number, what: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(timeoutMs, () => reject(new DeadlineError(`${what} timed out after ${timeoutMs} ms`)));
    work.then(
      (result) => {
        cancel();
        resolve(result);
      },
      (error) => {
        cancel();
        reject(error);
      },
    );
  });
}

/** Asks until the condition holds, and says whether it did in time. */
export async function waitUntil(
  clock: Clock,
  timeoutMs: number,
  condition: () => boolean | Promise<boolean>,
  intervalMs = 20,
): Promise<boolean> {
  const deadlineMs = clock.monotonicMs() + timeoutMs;
  while (!(await condition())) {
    if (clock.monotonicMs() >= deadlineMs) return false;
    await sleep(clock, intervalMs);
  }
  return true;
}

/** Repeats an action until it is cancelled. */
export function every(clock: Clock, intervalMs: number, action: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(intervalMs, tick);
    action();
  };
  let cancel = clock.after(intervalMs, tick);
  return () => cancel();
}

export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (error: unknown) => void;
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

export function ignore(): void {}
