import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import { messageOf, UserError } from "../../env/errors.js";
import { deferred, ignore } from "../../env/wait.js";

/** The program behind the client protocol, which docs/client-protocol.md describes. One serves a whole run. */

const PROTOCOL_VERSION = 1;

const GREETING_TIMEOUT_MS = 120_000;
const TAIL_CHARACTERS = 1500;
const QUOTED_CHARACTERS = 200;

const partition = z.object({ topic: z.string(), partition: z.int() });
const greeting = z.object({ protocol: z.int() });
const reply = z.object({
  id: z.int(),
  result: z.unknown().optional(),
  error: z.string().nullish(),
  rebalances: z
    .array(z.object({ type: z.enum(["assigned", "revoked", "lost"]), partitions: z.array(partition) }))
    .nullish(),
});

export type Reply = z.output<typeof reply>;

export interface DriverOptions {
  readonly argv: readonly string[];
  /** Takes the program's standard error, from the first request on. */
  readonly logFile: string;
  /** A broken driver says nothing about the system under test, so it ends the run instead of failing operations. */
  onBroken(error: UserError): void;
}

export class Driver {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private readonly greeted = deferred();
  private state: "starting" | "serving" | "ended" = "starting";
  private requests = 0;
  private unlogged = "";
  private tail = "";

  private constructor(private readonly options: DriverOptions) {
    const [command, ...args] = options.argv;
    // In a group of its own, so that Ctrl-C reaches only the harness, and a shell's children end with the shell.
    this.child = spawn(command, args, { detached: true });
    this.child.on("error", (error) => this.break(`could not start: ${error.message}`));
    this.child.on("close", (code, signal) =>
      this.break(`ended with ${signal ? `signal ${signal}` : `status ${code}`}`),
    );
    this.child.stdin.on("error", ignore);
    this.child.stderr.setEncoding("utf8").on("data", (text) => this.log(text));
    createInterface({ input: this.child.stdout }).on("line", (line) => this.read(line));
  }

  static async start(options: DriverOptions): Promise<Driver> {
    const driver = new Driver(options);
    const timer = setTimeout(() => driver.break("did not greet on its standard output"), GREETING_TIMEOUT_MS);
    await driver.greeted.promise.finally(() => clearTimeout(timer));
    return driver;
  }

  /** Never settles once the driver is broken or stopped, so that no outcome is made up. */
  request(fields: object): Promise<Reply> {
    const id = ++this.requests;
    if (id === 1) this.log("");
    this.child.stdin.write(`${JSON.stringify({ id, ...fields })}\n`);
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  break(what: string): void {
    const { state } = this;
    if (state === "ended") return;
    this.stop();
    const lastWords = this.tail.trim() && `. Its last words:\n${this.tail.trim().replace(/^/gm, "  ")}`;
    const error = new UserError(`the client program ${what}${lastWords}`);
    if (state === "starting") this.greeted.reject(error);
    else this.options.onBroken(error);
  }

  stop(): void {
    if (this.state === "ended") return;
    this.state = "ended";
    for (const stream of [this.child.stdin, this.child.stdout, this.child.stderr]) stream.destroy();
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }

  private read(line: string): void {
    if (this.state === "ended" || line.trim() === "") return;
    const wrote = `wrote ${JSON.stringify(line.slice(0, QUOTED_CHARACTERS))}`;
    if (this.state === "starting") {
      const version = parseLine(greeting, line)?.protocol;
      if (version === PROTOCOL_VERSION) {
        this.state = "serving";
        this.greeted.resolve();
      } else this.break(`${wrote}, where the greeting {"protocol":${PROTOCOL_VERSION}} was due`);
      return;
    }
    const answer = parseLine(reply, line);
    const resolve = answer && this.waiting.get(answer.id);
    if (answer && resolve) {
      this.waiting.delete(answer.id);
      resolve(answer);
    } else this.break(`${wrote}, which is no reply to an open request`);
  }

  private log(text: string): void {
    this.tail = (this.tail + text).slice(-TAIL_CHARACTERS);
    this.unlogged += text;
    // Until the first request, the run directory may not exist.
    if (this.requests === 0) return;
    try {
      mkdirSync(dirname(this.options.logFile), { recursive: true });
      appendFileSync(this.options.logFile, this.unlogged);
      this.unlogged = "";
    } catch (error) {
      this.break(`has nowhere to log: ${messageOf(error)}`);
    }
  }
}

function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
