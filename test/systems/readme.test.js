import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn } from "../manual/commands.js";
import { BIN, ROOT, scratch, start } from "../support/cli.js";
import { needTools } from "../support/tools.js";

const JAVA = ["java", "javac", "mvn"];

/** What each command must do. `shorter` only cuts down how long it goes on. */
const EXPECTED = {
  "npm ci && npm start": { code: 0, says: /^VALID.*Report: /ms },
  "weirtest run --bug lazy-fsync": { code: 1, says: /^INVALID.*lost-write/s },
  "weirtest run --system kafka": { code: 0, says: /^VALID/, tools: [...JAVA, "ip"], shorter: "--time-limit 25" },
  "weirtest run --system flink --nemesis kill:taskmanager": {
    code: 0,
    says: /^VALID.*exactly-once.*kill \(\d/s,
    tools: JAVA,
    shorter: "--time-limit 12",
  },
  "weirtest run --workload pipeline": { code: 0, says: /^VALID.*exactly-once/s, shorter: "--time-limit 8" },
  "weirtest run --app examples/apps/payments/app.mjs": {
    code: 0,
    says: /^VALID.*The application turned/s,
    before: `ln -s '${ROOT}examples' examples`,
    shorter: "--nemesis kill:app@before:Produce",
  },
  "weirtest init": { code: 0, says: /system\.yaml/ },
  "weirtest check store/latest": { code: 0, says: /^VALID/, before: "weirtest run --time-limit 3 --nemesis kill >&2" },
  "weirtest sim --seeds 1-100": { code: 0, says: /valid/i, shorter: "--seeds 1-4" },
  "weirtest doctor": { code: 0, says: /--system flink/ },
};

test("every command of the README is run here, but for the one that runs the tests", () => {
  expect(commandsIn("README.md").sort()).toEqual([...Object.keys(EXPECTED), "npm ci && npm test"].sort());
});

/** Runs a line in a fresh clone if it begins with npm, and otherwise in an empty folder with weirtest on the path. */
async function typeIn(line) {
  const [cwd, bin] = [scratch(), join(scratch(), "bin")];
  mkdirSync(bin);
  symlinkSync(BIN, join(bin, "weirtest"));
  if (line.startsWith("npm")) await start("git", ["clone", "--quiet", ROOT, cwd]).done;
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, DOCKER_HOST: `unix://${bin}/none.sock` };
  return { cwd, ...(await start("sh", ["-c", line], { cwd, env }).done) };
}

test.for(Object.keys(EXPECTED))("%s", async (command, context) => {
  const { code, says, tools = [], shorter = "", before = "" } = EXPECTED[command];
  needTools(context, ...tools);
  const outcome = await typeIn([before, `${command} ${shorter}`].filter(Boolean).join(" && "));
  expect(outcome, outcome.stderr).toMatchObject({ code, stdout: expect.stringMatching(says) });
});

test("the example suite's first and last cases pass", async () => {
  const suite = join(ROOT, "examples/ci/suite.yaml");
  const { code, stdout, cwd } = await typeIn(`weirtest suite '${suite}' --shard 1/8 --out results`);
  expect(code, stdout).toBe(0);
  expect(readdirSync(join(cwd, "results/cases"))).toEqual([
    expect.stringMatching(/safety/),
    expect.stringMatching(/canary/),
  ]);
});
