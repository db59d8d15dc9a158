import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

export interface Outcome {
  /** Null if the program was killed or could not start. */
  readonly code: number | null;
  readonly output: string;
}

interface ToolOptions {
  readonly input?: string;
  readonly variables?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly timeoutMs?: number;
}

const TIMEOUT_MS = 20_000;

/** Debian leaves the network tools off an ordinary user's path. */
export function pathWithSbin(): string {
  return [process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter);
}

export function findTool(name: string): string | undefined {
  return pathWithSbin()
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** Runs a program to its end, with no shell in between. */
export function runTool([command, ...args]: readonly string[], options: ToolOptions = {}): Promise<Outcome> {
  const { input = "", variables = process.env, cwd, timeoutMs = TIMEOUT_MS } = options;
  return new Promise((resolve) => {
    const env = { ...variables, PATH: pathWithSbin() };
    const child = spawn(command, args, { env, cwd, timeout: timeoutMs, killSignal: "SIGKILL" });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (bytes) => {
        output += bytes;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    child.on("error", (error) => resolve({ code: null, output: error.message }));
    child.on("close", (code) => resolve({ code, output: output.trim() }));
  });
}

/** Only the multi-threaded build gives Java right readings. */
export function findFaketime(): string | undefined {
  const multiarch = existsSync("/usr/lib") ? readdirSync("/usr/lib").filter((name) => name.includes("-linux-")) : [];
  return [...multiarch.map((name) => `/usr/lib/${name}`), "/usr/lib64", "/usr/lib", "/usr/local/lib"]
    .map((folder) => `${folder}/faketime/libfaketimeMT.so.1`)
    .find((path) => existsSync(path));
}

/** Makes a process take its wall clock's offset from a file. Without the last two, Node aborts and Java spins. */
export function faketimeEnv(library: string, offsetFile: string): Record<string, string> {
  return {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: offsetFile,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_FORCE_MONOTONIC_FIX: "0",
  };
}

/** The content of that file. */
export function formatClockOffset(offsetMs: number): string {
  return `${offsetMs < 0 ? "" : "+"}${offsetMs / 1000}\n`;
}
