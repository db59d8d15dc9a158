import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, vi } from "vitest";
import { BIN, start } from "./cli.js";

/** Starts `weirtest serve`, and waits for its address. `stop` gives its exit code and output. */
export async function serve(flags = ["--port", "0"], options = {}) {
  const { child, output, done } = start(process.execPath, [BIN, "serve", ...flags], options);
  await vi.waitUntil(() => output.stdout.endsWith("\n") || child.exitCode !== null, { timeout: 60_000 });
  if (child.exitCode !== null) throw new Error(output.stderr);
  return {
    address: output.stdout.trim(),
    output,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}

/** The same for all the tests of a file. The address is there once they begin. */
export function serveForAll() {
  const broker = {};
  let child;
  beforeAll(async () => {
    child = spawn(process.execPath, [BIN, "serve", "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
    broker.address = String((await once(child.stdout, "data"))[0]).trim();
  }, 60_000);
  afterAll(async () => {
    child.kill();
    await once(child, "exit");
  }, 60_000);
  return broker;
}
