import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { UserError } from "../../env/errors.js";
import { realClock } from "../../env/real/clock.js";
import { DeadlineError, ignore, sleep, withDeadline } from "../../env/wait.js";

export const clock = realClock();
const CALL_TIMEOUT_MS = 60_000;
const RECONNECT_MS = 30_000;
const RETRY_DELAY_MS = 250;

/** A program that runs on a machine. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Its exit status, once its output has ended. Undefined if the connection broke first. */
  readonly exited: Promise<number | undefined>;
  close(): void;
}

/** A Linux machine with a POSIX shell: a container, or a host behind SSH. */
export interface Machine {
  /** For messages. */
  readonly name: string;
  open(argv: readonly string[], asRoot: boolean): Promise<Channel>;
  close(): void;
}

/** Shell code that does no harm when it runs twice, since a broken connection hides whether it ran. */
export interface Script {
  /** Completes "cannot ...". */
  readonly purpose: string;
  readonly code: string;
  readonly asRoot?: boolean;
}

/** A failure that is worth another try. */
export class ConnectionLost extends UserError {}

export function failure(machine: Machine, { purpose }: Script, cause: string): UserError {
  return new UserError(`cannot ${purpose} on ${machine.name}: ${cause.trim() || "it failed without a word"}`);
}

/** Tries until the connection holds. Each try has a deadline of its own. */
export async function persist<T>(
  machine: Machine,
  script: Script,
  attempt: () => Promise<T>,
  timeoutMs = CALL_TIMEOUT_MS,
): Promise<T> {
  let giveUpAtMs: number | undefined;
  for (;;) {
    try {
      return await withDeadline(clock, timeoutMs, "it", attempt());
    } catch (error) {
      if (!(error instanceof ConnectionLost || error instanceof DeadlineError)) throw error;
      giveUpAtMs ??= clock.monotonicMs() + RECONNECT_MS;
      if (error instanceof DeadlineError || clock.monotonicMs() > giveUpAtMs)
        throw failure(machine, script, error.message);
      await sleep(clock, RETRY_DELAY_MS);
    }
  }
}

export interface Streams {
  /** Each is called once for each try. */
  input?(): Readable;
  output?(): Writable;
  readonly timeoutMs?: number;
}

/** Runs a script on a channel of its own, and returns what it printed. */
export async function run(machine: Machine, script: Script, args: readonly string[], streams: Streams = {}) {
  let channel: Channel | undefined;

  async function attempt(): Promise<string> {
    channel = await machine.open(["sh", "-c", script.code, "weirtest", ...args], script.asRoot === true);
    const said = { stdout: "", stderr: "" };
    for (const stream of streams.output ? (["stderr"] as const) : (["stdout", "stderr"] as const)) {
      channel[stream].on("data", (bytes) => {
        said[stream] += bytes;
      });
    }
    // A script that ends early breaks these pipes, and its own words then say why.
    const saved = streams.output && pipeline(channel.stdout, streams.output()).then(ignore, (error: Error) => error);
    const input = streams.input?.().on("error", () => channel?.stdin.end());
    if (input) input.pipe(channel.stdin);
    else channel.stdin.end();

    const unsaved = await saved;
    if (unsaved) throw failure(machine, script, unsaved.message);
    const status = await channel.exited;
    input?.destroy();
    if (status === undefined) throw new ConnectionLost("the connection broke");
    if (status !== 0) throw failure(machine, script, said.stderr || said.stdout);
    return said.stdout;
  }

  try {
    return await persist(machine, script, attempt, streams.timeoutMs);
  } finally {
    channel?.close();
  }
}
