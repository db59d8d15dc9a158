import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn } from "../manual/commands.js";
import { ROOT } from "../support/cli.js";
import { EXPECTED, tryCommand, typeIn } from "./readme.js";

test("every command of the README is run, but for the one that runs the tests", () => {
  expect(commandsIn("README.md").sort()).toEqual([...Object.keys(EXPECTED), "npm ci && npm test"].sort());
});

// The rest are with the other tests of Kafka.
test.for(Object.keys(EXPECTED).filter((command) => !EXPECTED[command].tools))("%s", tryCommand);

test("the example suite's first and last cases pass", async () => {
  const suite = join(ROOT, "examples/ci/suite.yaml");
  const { code, stdout, cwd } = await typeIn(`weirtest suite '${suite}' --shard 1/8 --out results`);
  expect(code, stdout).toBe(0);
  expect(readdirSync(join(cwd, "results/cases"))).toEqual([
    expect.stringMatching(/safety/),
    expect.stringMatching(/canary/),
  ]);
});
