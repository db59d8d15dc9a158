import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { BIN, ROOT, scratch, start, weirtest } from "../../support/cli.js";

const PIPELINE = ["run", "--workload", "pipeline", "--job", "pass-through", "--no-transactions", "--rate", "10"];

test.each([
  [
    "keeps ending",
    "echo no such table; sleep 1.5; exit 1",
    [],
    /pipeline1 ended \d times before any fault, and never worked/,
  ],
  [
    "stays silent",
    "echo no such table; sleep 600",
    ["--recovery-timeout", "1"],
    /pipeline1 never worked: .* no output came/,
  ],
])("a program that %s is an error with its log, before any fault", async (_, program, flags, message) => {
  const args = [...PIPELINE, "--pipeline", program, "--parallelism", "1", "--nemesis", "kill", ...flags];
  const { code, stderr } = await weirtest([...args, "--out", scratch()]);
  expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringMatching(message) });
  expect(stderr).toMatch(/Its log ends:\n +no such table/);
  expect(stderr).not.toContain("  running");
});

test("the faults wait for a slow program's first output", async () => {
  const program = ["--pipeline", "sleep 5; exec node examples/pipeline/correct.mjs", "--parallelism", "1"];
  const out = scratch();
  const args = [...PIPELINE, ...program, "--nemesis", "pause:pipeline", "--time-limit", "2", "--out", out, "--json"];
  const { valid, evidence } = JSON.parse((await weirtest(args, { cwd: ROOT })).stdout);
  expect([valid, evidence.faults]).toMatchObject([true, [{ name: "pause:pipeline", hit: ["pipeline1"] }]]);
});

test("a harness that is suspended for longer than its patience blames nobody", async () => {
  const args = [
    ...PIPELINE,
    "--nemesis",
    "none",
    "--time-limit",
    "1",
    "--recovery-timeout",
    "4",
    "--transaction-timeout",
    "1",
  ];
  const { child, output, done } = start(process.execPath, [BIN, ...args, "--out", scratch(), "--json"]);
  await vi.waitFor(() => expect(output.stderr).toContain("checking recovery"), { timeout: 60_000, interval: 1 });
  child.kill("SIGSTOP");
  // The length of the suspension is the input of this test.
  await sleep(6000);
  child.kill("SIGCONT");
  const { stdout, stderr } = await done;
  expect([JSON.parse(stdout).valid, stderr]).toEqual([true, expect.stringContaining("weirtest was suspended for")]);
});
