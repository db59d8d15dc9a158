import { vi } from "vitest";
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
