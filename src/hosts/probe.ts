import type { Cut } from "./hosts.js";

/** A probe that a cut should stop costs its whole wait. Any other can afford to outwait a busy machine. */
export function probeTimeoutMs(cuts: readonly Cut[], from: string, to: string): number {
  return cuts.some((cut) => cut.includes(from) && cut.includes(to)) ? 300 : 3000;
}

/** The status of `timeout` when it has ended its command. */
export const TIMED_OUT = 124;

/** A command that knocks at a port. A refusal also proves that packets go both ways; only silence does not. */
export function knock(address: string, port: number, timeoutMs: number): string[] {
  return ["timeout", String(timeoutMs / 1000), "bash", "-c", 'exec 3<>"/dev/tcp/$0/$1"', address, String(port)];
}

/** Nothing listens there. */
export const SPARE_PORT = 9;
