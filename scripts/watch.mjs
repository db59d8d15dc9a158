// Compiles on every change, and runs the tests that the arguments choose again after each.
import { spawn } from "node:child_process";

const compiler = spawn("tsc", ["--watch", "--preserveWatchOutput"], {
  stdio: ["ignore", "inherit", "inherit"],
  detached: true,
});
const tests = spawn("vitest", ["watch", "--project", "default", ...process.argv.slice(2)], { stdio: "inherit" });

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => tests.kill(signal));
tests.on("exit", (code) => {
  // The whole group, since tsc starts a native program.
  process.kill(-compiler.pid);
  process.exitCode = code ?? 1;
});
