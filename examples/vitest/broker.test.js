// npx vitest run --root examples/vitest
import { expect, test } from "vitest";
import { run } from "weirtest";

// `signal` stops the nodes if Vitest gives up on the test.
test("the broker keeps its guarantees while its nodes are killed", { timeout: 120_000 }, async ({ signal }) => {
  const { result, summary } = await run({ system: "builtin", nemesis: "kill", timeLimit: 3, seed: 1 }, { signal });
  // Not toBeTruthy: the verdict may be the string "unknown".
  expect(result.valid, summary).toBe(true);
});

test("a broker that serves open transactions is caught", { timeout: 120_000 }, async ({ signal }) => {
  const { result, summary } = await run({ bug: "stable-offset-off-by-one", timeLimit: 3, seed: 1 }, { signal });
  expect(result.anomalies, summary).toHaveProperty("G1a");
});
